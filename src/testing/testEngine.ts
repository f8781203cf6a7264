import { type SchedulerLike, Subject } from 'rxjs';
import type { Saga } from '../../operators/saga/definition/Saga.js';
import { aDelay, anObject, check, finite, rule } from '../../operators/support/check.js';
import type { Engine, EngineConfig } from '../engine/contract/Engine.js';
import { createEngine } from '../engine/createEngine.js';
import { memoryStore } from '../engine/store/memoryStore.js';
import type { StoreChange } from '../engine/store/Store.js';
import { TestWorker } from './engine/TestWorker.js';
import { VirtualClock } from './engine/VirtualClock.js';

/** The options of {@link testEngine}. */
export interface TestEngineConfig<S extends Saga = Saga> extends Pick<EngineConfig<S>, 'sagas' | 'previous'> {
  /** What the clock shows at first. Default: 0, as in a marble test. */
  startAt?: Date | number;
}

/** A real engine and its worker, on a clock that only `advance` moves. */
export interface TestEngine<S extends Saga = Saga> {
  /** It stays good through crashes and deploys, and has the sagas of the latest deploy. */
  readonly engine: Engine<S>;
  /** The clock. A step that is to take virtual time gives it to `timer` or `delay`. */
  readonly scheduler: SchedulerLike;
  /**
   * Lets `ms` pass, and does all that is due by then. Promises settle between timers, but it waits for no real I/O.
   * With no argument it does what is due now.
   */
  readonly advance: (ms?: number) => Promise<void>;
  /** Kills the worker, and starts another, which takes over at once. A step that was running runs again. */
  readonly crash: () => Promise<void>;
  /** Closes the worker, whose running attempts may finish, and starts another. What is left out stays as it was. */
  readonly deploy: (changes?: Partial<Pick<EngineConfig, 'sagas' | 'previous'>>) => Promise<void>;
  /** Stops the worker, and aborts what still runs. */
  readonly close: () => Promise<void>;
}

/** Every write is heard of at once, so nothing polls. No lease runs out, so none is renewed. Idle time costs nothing. */
const UNHURRIED = { period: Infinity, storeTimeout: Infinity, lease: 1e15 };

const aMoment = rule('a Date, or milliseconds since the epoch', Number.isFinite);

/** Makes an engine for testing sagas that wait: days pass at once, and the worker can be killed or replaced. */
export function testEngine<S extends Saga>(config: TestEngineConfig<S>): TestEngine<S> {
  check('testEngine', 'the options', config, anObject);
  const startAt = Number(config.startAt ?? 0);
  check('testEngine', 'startAt', startAt, aMoment);
  const scheduler = new VirtualClock(startAt);
  const { sagas, previous } = config;
  let settings = {
    ...UNHURRIED,
    sagas: sagas as readonly Saga[],
    previous,
    store: memoryStore({ scheduler }),
    scheduler,
  };

  const errors: unknown[] = [];
  const parks = new Subject<StoreChange>();
  const startWorker = (): TestWorker => new TestWorker(settings, parks, (error) => errors.push(error));
  let client = createEngine(settings);
  let workers = [startWorker()];

  const advance = async (ms = 0): Promise<void> => {
    check('testEngine', 'the time to advance', ms, finite(aDelay));
    await scheduler.advance(ms);
    if (errors.length > 0) throw errors[0];
  };
  const killAll = (): Promise<unknown> => Promise.all(workers.splice(0).map((worker) => worker.kill()));

  const engine = { ...client };
  for (const key of Reflect.ownKeys(engine) as (keyof Engine)[]) {
    const call = (...args: never[]): unknown => (client[key] as (...args: never[]) => unknown)(...args);
    Object.defineProperty(
      engine,
      key,
      typeof client[key] === 'function' ? { value: call } : { get: () => client[key] },
    );
  }

  return {
    engine: engine as unknown as Engine<S>,
    scheduler,
    advance,
    async crash() {
      await killAll();
      workers = [startWorker()];
      await advance();
    },
    async deploy(changes = {}) {
      const next = {
        ...settings,
        sagas: changes.sagas ?? settings.sagas,
        previous: changes.previous ?? settings.previous,
      };
      client = createEngine(next);
      settings = next;
      for (const worker of workers) worker.close();
      workers.push(startWorker());
      await advance();
    },
    async close() {
      await killAll();
      await advance();
    },
  };
}
