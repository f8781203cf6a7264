import { setImmediate as turn } from 'node:timers/promises';
import { type Observable, type SchedulerLike, Subject, Subscription, VirtualTimeScheduler } from 'rxjs';
import { defineSaga, type Saga } from 'rxjs-juggle';
import { createEngine, type EngineConfig, memoryStore, type WorkConfig, type WorkEvent } from 'rxjs-juggle/engine';
import { read } from '../../src/testing/store/calls.js';
import { nameOf, operationsOf } from './storeCalls.js';

/** A step of a test saga: any step option, and how its callbacks behave. */
export interface StepSpec {
  /** Milliseconds that `execute` takes. */
  takes?: number;
  undoTakes?: number;
  /** Whether the callbacks carry on when they are aborted. */
  deaf?: boolean;
  /** What `execute` ends with. By default it returns the step's name in capitals. */
  result?: (context: any) => unknown;
  undo?: (context: any) => unknown;
  [option: string]: unknown;
}

/** Stages by name. An array is a parallel group. */
export type Stages = Record<string, StepSpec | Record<string, StepSpec>[]>;

/** One call of `execute` or `compensate`. */
export interface Call {
  readonly at: number;
  readonly by: string;
  readonly step: string;
  readonly undo: boolean;
  readonly context: any;
  end?: 'returned' | 'threw' | 'aborted';
  endedAt?: number;
}

export const fail = (message = 'boom') => {
  return (): never => {
    throw new Error(message);
  };
};
export const never = <T = never>() => new Promise<T>(() => {});

/** Processes that share a store and a virtual clock, and a record of what their steps did. */
export class World {
  readonly clock = new VirtualTimeScheduler();
  readonly calls: Call[] = [];
  readonly store = memoryStore({ scheduler: this.clock });
  #booted = 0;

  get now() {
    return this.clock.now();
  }

  /** Starts a process that knows one saga, called `job`. */
  boot(stages: Stages, config: Partial<EngineConfig> | ((host: Host) => Partial<EngineConfig>) = {}) {
    return new Host(this, `w${++this.#booted}`, stages, config);
  }

  /** Lets virtual time pass, with all the promises that it settles, or stops early once `done`. */
  async run(ms = 0, done = () => false) {
    const until = this.now + ms;
    const actions = this.clock.actions as any[];
    await turn();
    while (actions[0]?.delay <= until) {
      if (done()) return;
      const action = actions.shift();
      this.clock.frame = action.delay;
      const error = action.execute(action.state, action.delay);
      if (error) throw error;
      await turn();
    }
    this.clock.frame = until;
  }

  /** The calls so far, as `a`, `b`, `undo b`. */
  trace(id?: string) {
    const calls = this.calls.filter(({ context }) => id === undefined || context.executionId === id);
    return calls.map(({ step, undo }) => (undo ? `undo ${step}` : step));
  }

  /** The calls so far, with who made them and when: `w1 a 0`. */
  timeline() {
    return this.trace().map((what, index) => `${this.calls[index].by} ${what} ${this.calls[index].at}`);
  }

  /** The stored log, as `type` or `type step`. */
  async log(id: string) {
    const { records } = (await read(this.store, id))!;
    return records.map((text) => JSON.parse(text)).map(({ type, step }) => (step ? `${type} ${step}` : type));
  }
}

/** A call of the store, as `nameOf` names it. */
type Operation = string;

/** One process. It hears nothing of other processes' writes, unless it is given a store with `changes`. */
export class Host {
  readonly engine;
  readonly scheduler: SchedulerLike;
  /** Stands between the engine and the store. */
  intercept: (operation: Operation, call: () => Promise<any>, args: any[]) => Promise<any> = (_, call) => call();
  readonly operations: Operation[] = [];
  dead = false;
  readonly #timers = new Subscription();

  constructor(
    readonly world: World,
    readonly name: string,
    stages: Stages,
    config: Parameters<World['boot']>[1],
  ) {
    const { clock } = world;
    this.scheduler = {
      now: () => clock.now(),
      schedule: (work: any, delay?: number, state?: unknown) => {
        const timer = clock.schedule(work, delay, state);
        this.#timers.add(timer);
        return timer;
      },
    };
    const through = (operation: Operation) => {
      return async (...args: any[]) => {
        if (this.dead) return never();
        const name = nameOf(operation, args);
        this.operations.push(name);
        const answer = await this.intercept(name, () => (world.store[operation] as any)(...args), args);
        return this.dead ? never() : answer;
      };
    };
    const operations = Object.fromEntries(operationsOf(world.store).map((it) => [it, through(it)]));
    this.engine = createEngine<Saga>({
      sagas: [this.define('job', stages)],
      store: { ...world.store, ...operations, changes: undefined },
      scheduler: this.scheduler,
      lease: 3_000,
      ...(typeof config === 'function' ? config(this) : config),
    });
  }

  define(name: string, stages: Stages, version = 1, removed: string[] = []): Saga {
    const add = (builder: any, [step, spec]: [string, Stages[string]]): any =>
      Array.isArray(spec)
        ? builder.parallel((group: any) => spec.flatMap(Object.entries).reduce(add, group))
        : builder.step(step, this.#step(step, spec));
    return Object.entries(stages).reduce(add, defineSaga(name, { version, removed }));
  }

  async submit(...ids: string[]) {
    for (const id of ids) await this.engine.submit('job', undefined, { id });
    return this;
  }

  work(config: Partial<WorkConfig> = {}) {
    const close = new Subject<void>();
    const worker = this.observe(this.engine.work({ maxConcurrent: 10, close, ...config }));
    return Object.assign(worker, {
      close: () => close.next(),
      of: (type: WorkEvent['type']) => worker.values.filter((event) => event.type === type) as any[],
    });
  }

  observe<T>(source: Observable<T>) {
    const seen = {
      values: [] as T[],
      completedAt: undefined as number | undefined,
      error: undefined as unknown,
      unsubscribe: () => subscription.unsubscribe(),
    };
    const subscription = source.subscribe({
      next: (value) => seen.values.push(value),
      error: (error) => (seen.error = error),
      complete: () => (seen.completedAt = this.world.now),
    });
    return seen;
  }

  /** Makes the given operations, or all, reject. */
  cutOff(...operations: Operation[]) {
    this.intercept = (operation, call) =>
      operations.length === 0 || operations.includes(operation) ? Promise.reject(new Error('no route')) : call();
  }

  reconnect() {
    this.intercept = (_, call) => call();
  }

  /** No timer fires, no call is answered and no step goes on. */
  kill() {
    this.dead = true;
    this.#timers.unsubscribe();
  }

  /** Dies as soon as its write number `count` is stored. */
  killAfterWrite(count: number) {
    this.intercept = async (operation, call) => {
      const answer = await call();
      if (operation === 'append' && answer[0] === 'ok' && --count === 0) this.kill();
      return answer;
    };
  }

  sleep(ms: number, signal?: AbortSignal) {
    return new Promise<void>((resolve, reject) => {
      const timer = this.scheduler.schedule(() => resolve(), ms);
      signal?.addEventListener('abort', () => {
        timer.unsubscribe();
        reject(signal.reason);
      });
    });
  }

  #step(step: string, spec: StepSpec) {
    const { takes, undoTakes, deaf, result = () => step.toUpperCase(), undo = () => {}, ...options } = spec;
    const recorded = (isUndo: boolean, ms: number | undefined, finish: (context: any) => unknown) => {
      return async (context: any) => {
        if (this.dead) return never();
        const call: Call = { at: this.world.now, by: this.name, step, undo: isUndo, context };
        this.world.calls.push(call);
        try {
          if (ms) await this.sleep(ms, deaf ? undefined : context.signal);
          const value = await finish(context);
          call.end = 'returned';
          return value;
        } catch (error) {
          call.end = context.signal.aborted ? 'aborted' : 'threw';
          throw error;
        } finally {
          call.endedAt = this.world.now;
        }
      };
    };
    return { execute: recorded(false, takes, result), compensate: recorded(true, undoTakes, undo), ...options };
  }
}

/** Rewrites the records of one execution as they are read, until the function that it gives is called. */
export function damage({ store }: World, id: string, spoil: (records: string[]) => string[]) {
  const { read, claim } = store;
  const spoiled = async (stored: any, from = 0, limit = Infinity) => {
    if (stored?.id !== id) return stored;
    const [whole] = await read([{ id }]);
    return { ...stored, records: spoil([...whole!.records]).slice(from, from + limit) };
  };
  Object.assign(store, {
    read: async (ranges: any[]) =>
      Promise.all((await read(ranges)).map((it, index) => spoiled(it, ranges[index].from, ranges[index].limit))),
    claim: async (request: any) => {
      const answer = await claim(request);
      return { ...answer, claims: await Promise.all(answer.claims.map((it) => spoiled(it))) };
    },
  });
  return () => Object.assign(store, { read, claim });
}
