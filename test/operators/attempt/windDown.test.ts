import {
  concatMap,
  finalize,
  firstValueFrom,
  fromEvent,
  map,
  NEVER,
  type Observable,
  of,
  retry,
  switchMap,
  Subject,
  takeUntil,
  throwIfEmpty,
  timeout,
  timer,
} from 'rxjs';
import {
  consumeQueue,
  createLimiter,
  defineSaga,
  juggleMap,
  withLimiter,
  ingest,
  processTasks,
  type ProcessTasksConfig,
  runSaga,
  type TaskContext,
  toOutputs,
} from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { memoryQueue } from 'rxjs-juggle/testing';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import {
  advance,
  backlog,
  hang,
  inTurn,
  raise,
  rejectAfter,
  resolveAfter,
  timeline,
  useFakeClock,
} from '../../support/timeline.js';

useFakeClock();

let log: string[];
beforeEach(() => void (log = []));
const note = (what: string) => void log.push(`${Date.now()} ${what}`);

/** An order whose first charge takes 200 ms and ignores its signal. Freeing its stock takes `freeing`. */
function ordering(freeing = () => resolveAfter(20)): () => Observable<unknown> {
  const order = defineSaga('order')
    .step('reserve', { execute: () => note('reserved'), compensate: () => freeing().then(() => note('freed')) })
    .step('charge', {
      execute: inTurn(
        () => resolveAfter(200),
        () => resolveAfter(20),
      ),
    });
  return () => of(0).pipe(runSaga(order), toOutputs());
}

function task(work: (context: TaskContext) => unknown, config: Partial<ProcessTasksConfig<string>> = {}) {
  const process = (_task: string, context: TaskContext) => work(context);
  return of(0).pipe(processTasks({ pull: backlog('a'), process, maxConcurrent: 1, ...config }));
}

const retriedAfterRollback = ['0 reserved', '220 freed', '220 reserved'];

describe('a retry starts after the rollback of a saga', () => {
  it.each<[string, (order: () => Observable<unknown>, context: TaskContext) => unknown]>([
    ['that the callback returned', (order) => order()],
    ['that a promise gave', async (order) => order()],
    ['that was subscribed late', (order) => timer(0).pipe(concatMap(order))],
    [
      'that a promise ties to its signal',
      async (order, { signal }) => {
        await Promise.resolve();
        return firstValueFrom(order().pipe(takeUntil(fromEvent(signal, 'abort'))));
      },
    ],
    [
      'in a step of another',
      (order) => of(0).pipe(runSaga(defineSaga('outer').step('a', { execute: order, interruptible: true }))),
    ],
    ['in a task of another processor', (order) => task(order)],
    ['in a juggleMap', (order) => of(0).pipe(juggleMap(order, 1))],
    ['behind a limiter', (order) => order().pipe(withLimiter(createLimiter({ maxConcurrent: 1 })))],
    ['three processors deep', (order) => task(() => task(() => task(order)))],
    [
      'in a page that is ingested',
      (order) => {
        const fetchAfter = () => ({ items: [1], cursor: 1, done: true });
        return of(0).pipe(ingest({ from: 0, fetchAfter, processBatch: order }));
      },
    ],
  ])('%s', async (_, work) => {
    const order = ordering();
    const run = timeline(task((context) => work(order, context), { timeout: 100, retry: 1 }));
    await advance(1_000);
    expect(log.map((line) => line.replace('221', '220'))).toEqual(retriedAfterRollback);
    expect(run.only('completed', 'failed')).toEqual([expect.stringMatching(/24[01] completed a/)]);
  });

  const late = (order: () => Observable<unknown>) => timer(0).pipe(concatMap(order));
  it.each<[string, (order: () => Observable<unknown>) => unknown]>([
    ['at once', (order) => order().pipe(timeout(100))],
    ['late', (order) => late(order).pipe(timeout(100))],
    ['late, with takeUntil', (order) => late(() => order().pipe(takeUntil(timer(100)), throwIfEmpty()))],
    ['late, in a juggleMap', (order) => late(() => of(0).pipe(juggleMap(order))).pipe(timeout(100))],
    [
      'after an await, and well before it failed',
      async (order) => {
        await Promise.resolve();
        await firstValueFrom(order().pipe(timeout(100))).catch(() => rejectAfter(30, 'logged'));
      },
    ],
  ])('that the callback subscribed to %s, and left by its own operators', async (_, work) => {
    const order = ordering();
    task(() => work(order), { retry: 1 }).subscribe();
    await advance(1_000);
    expect(log.map((line) => line.replace('221', '220'))).toEqual(retriedAfterRollback);
  });

  it('that juggleMap runs', async () => {
    of(0)
      .pipe(juggleMap(ordering(), { timeout: 100, retry: 1 }))
      .subscribe();
    await advance(1_000);
    expect(log).toEqual(retriedAfterRollback);
  });

  it('in a step of the engine', async () => {
    const saga = defineSaga('outer').step('a', { execute: ordering(), timeout: 100, retry: 1 });
    const engine = createEngine({ store: memoryStore(), sagas: [saga] });
    await engine.submit('outer', undefined);
    const worker = engine.work({ maxConcurrent: 1 }).subscribe();
    await advance(1_000);
    worker.unsubscribe();
    expect(log.map((line) => line.split(' ')[1])).toEqual(['reserved', 'freed', 'reserved']);
  });
});

describe('an attempt', () => {
  it('keeps a closing stream open until the rollback is over', async () => {
    const run = timeline(task(ordering(), { close: timer(50), closeTimeout: 50 }));
    await advance(1_000);
    expect(log).toEqual(['0 reserved', '220 freed']);
    expect(run.only('released', 'end')).toEqual(['220 released a', '220 end']);
  });

  it('waits for the promise of a task in an inner processor that has no release', async () => {
    const run = timeline(task(() => task(() => resolveAfter(30)), { timeout: 10 }));
    await advance(100);
    expect(run.only('failed')).toEqual(['30 failed a: TimeoutError']);
  });

  it('waits for an inner consumer to give its message back', async () => {
    const queue = memoryQueue();
    await queue.send(['a']);
    const slow = {
      ...queue,
      hide: (...args: Parameters<typeof queue.hide>) => resolveAfter(15).then(() => queue.hide(...args)),
    };
    const consume = () => NEVER.pipe(consumeQueue(slow as typeof queue, { process: () => NEVER, maxConcurrent: 1 }));
    const run = timeline(task(consume, { timeout: 10 }));
    await advance(100);
    expect(run.only('failed')).toEqual(['25 failed a: TimeoutError']);
  });

  it('is abandoned, and not retried, if the rollback outlasts abortGrace', async () => {
    const run = timeline(task(ordering(hang), { timeout: 100, retry: 1, abortGrace: 500 }));
    await advance(1_000);
    expect(log).toEqual(['0 reserved']);
    expect(run.only('failed')).toEqual(['600 failed a: TimeoutError']);
  });

  it.each<[string, (order: () => Observable<unknown>) => unknown, number]>([
    ['a juggleMap', (order) => of(0).pipe(juggleMap(order)), 10_100],
    ['a juggleMap that it left itself', (order) => of(0).pipe(juggleMap(order), timeout(50)), 10_050],
    ['a processor', (order) => task(order), 10_100],
    ['two processors, with less grace', (order) => task(() => task(order, { abortGrace: 500 })), 600],
    ['a promise of a task', () => task(() => (note('reserved'), hang())), 10_100],
    ['a limiter', (order) => order().pipe(withLimiter(createLimiter({ maxConcurrent: 1 }))), 10_100],
  ])('is not retried over work that hangs in %s', async (_, work, at) => {
    const order = ordering(hang);
    const run = timeline(task(() => work(order), { timeout: 100, retry: 1 }));
    await advance(30_000);
    expect(log).toEqual(['0 reserved']);
    expect(run.only('failed')).toEqual([expect.stringMatching(`^${at} failed a`)]);
  });

  it('has one abortGrace for its promise and the rollback together', async () => {
    const order = ordering(hang);
    const work = ({ signal }: TaskContext) => {
      order()
        .pipe(takeUntil(fromEvent(signal, 'abort')))
        .subscribe();
      return resolveAfter(300);
    };
    const run = timeline(task(work, { timeout: 100, abortGrace: 500 }));
    await advance(1_000);
    expect(run.only('failed')).toEqual(['600 failed a: TimeoutError']);
  });

  it.each([
    ['keeps its result', () => 'done', '600 completed a'],
    ['is abandoned if it failed', () => raise('no'), '600 failed a: AbandonedError'],
  ])('that ends by itself, and leaves a rollback that hangs, %s', async (_, end, ending) => {
    const order = ordering(hang);
    const work = () => order().pipe(timeout({ each: 100, with: () => of(0).pipe(map(end)) }));
    const run = timeline(task(work, { retry: 1, timeout: 150, abortGrace: 500 }));
    await advance(1_000);
    expect(run.only('completed', 'failed')).toEqual([ending]);
  });

  it('does not wait for the operator that runs it, when its own teardown unsubscribes that', async () => {
    const done = new Subject<void>();
    const release = vi.fn();
    const work = () => timer(5).pipe(finalize(() => done.next()));
    task(work, { pull: backlog('ab'), prefetch: 1, release })
      .pipe(takeUntil(done))
      .subscribe();
    await advance(5);
    expect(release.mock.calls).toEqual([[['b']]]);
    expect(vi.getTimerCount()).toBe(0);
  });

  it('does not wait for a rollback in an older pipeline, which its callback happens to set off', async () => {
    const stop = new Subject<void>();
    ordering()().pipe(takeUntil(stop)).subscribe();
    expect(timeline(task(() => stop.next())).only('completed')).toEqual(['0 completed a']);
    await advance(1_000);
  });

  it('leaves no timer behind when the subscriber leaves during the rollback', async () => {
    timeline(task(ordering(hang), { timeout: 100 }), 300);
    await advance(300);
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe('a rollback in another pipeline, which began during an attempt', () => {
  beforeEach(
    () =>
      void timer(5)
        .pipe(concatMap(ordering(hang)), takeUntil(timer(10)))
        .subscribe(),
  );

  it('costs that attempt no retry, however long it takes', async () => {
    const work = inTurn<unknown>(
      () => rejectAfter(20, 'no'),
      () => 'done',
    );
    const run = timeline(task(work, { retry: 1, abortGrace: 500 }));
    await advance(1_000);
    expect(run.only('completed', 'failed')).toEqual(['520 completed a']);
  });

  it('holds up no success, no plain juggleMap and no limiter', async () => {
    const failing = () => timer(20).pipe(map(() => raise('no')));
    task(() => resolveAfter(20)).subscribe({ complete: () => note('task') });
    of(0)
      .pipe(juggleMap(failing))
      .subscribe({ error: () => note('juggleMap') });
    failing()
      .pipe(withLimiter(createLimiter({ maxConcurrent: 1 })))
      .subscribe({ error: () => note('limiter') });
    await advance(1_000);
    expect(log).toEqual(['5 reserved', '20 task', '20 juggleMap', '20 limiter']);
  });
});

describe("a limiter's permit passes on after the rollback of a saga", () => {
  const limited = <T>() => withLimiter<T>(createLimiter({ maxConcurrent: 1 }));

  it.each<[string, (order: () => Observable<unknown>) => Observable<unknown>]>([
    [
      'that switchMap left',
      (order) => {
        const oneAtATime = limited();
        return timer(0, 100).pipe(
          takeUntil(timer(150)),
          switchMap(() => order().pipe(oneAtATime)),
        );
      },
    ],
    ['that timed out before the limiter', (order) => order().pipe(timeout(100), limited(), retry(1))],
    ['that timed out after the limiter', (order) => order().pipe(limited(), timeout({ first: 150 }), retry(1))],
  ])('%s', async (_, work) => {
    work(ordering()).subscribe();
    await advance(1_000);
    expect(log).toEqual(retriedAfterRollback);
  });
});
