import fc from 'fast-check';
import {
  asyncScheduler,
  concat,
  defer,
  EMPTY,
  finalize,
  merge,
  mergeMap,
  NEVER,
  Observable,
  of,
  range,
  retry,
  Subject,
  switchMap,
  take,
  takeUntil,
  tap,
  throwError,
  timer,
  VirtualTimeScheduler,
} from 'rxjs';
import { createLimiter, type Limiter, LimiterClearedError, LimiterFullError, withLimiter } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import { advance, numbers, useFakeClock } from '../../support/timeline.js';

/** Makes limited jobs that note when they start. */
function jobs(limiter: Limiter) {
  const starts: number[] = [];
  const job = (work: Observable<unknown> = EMPTY) =>
    defer(() => (starts.push(asyncScheduler.now()), work)).pipe(withLimiter(limiter));
  return { starts, job };
}

useFakeClock();

describe('maxConcurrent', () => {
  it('is shared by unrelated pipelines, in order of arrival, whichever way their work ends', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const limited = withLimiter(createLimiter({ maxConcurrent: 2 }));
      const [a, b, c, d, e] = [cold('-a-|'), cold('-----#'), cold('c'), cold('d-|'), cold('e|')];
      expectObservable(a.pipe(limited)).toBe('          -a-|');
      expectObservable(b.pipe(limited)).toBe('          -----#');
      expectObservable(c.pipe(limited), '^-----!').toBe('---c');
      expectObservable(e.pipe(limited), '--^').toBe('   ------e|');
      expectObservable(d.pipe(limited), '-^').toBe('    -----d-|');
      expectSubscriptions(c.subscriptions).toBe('       ---^--!');
    }));

  it('shows how many run and wait', async () => {
    const limiter = createLimiter({ maxConcurrent: 2 });
    const counts = () => [limiter.running, limiter.waiting];
    for (const ms of [1, 2, 3]) timer(ms).pipe(withLimiter(limiter)).subscribe();
    expect(counts()).toEqual([2, 1]);
    await advance(1);
    expect(counts()).toEqual([2, 0]);
    await advance(5);
    expect(counts()).toEqual([0, 0]);
  });

  it('tears work down, and tells its subscriber, before the next starts', () => {
    const limited = withLimiter(createLimiter({ maxConcurrent: 1 }));
    const first = new Subject<never>();
    const log: string[] = [];
    first
      .pipe(
        finalize(() => log.push('torn down')),
        limited,
      )
      .subscribe({ complete: () => log.push('completed') });
    defer(() => (log.push('next'), EMPTY))
      .pipe(limited)
      .subscribe();
    first.complete();
    expect(log).toEqual(['torn down', 'completed', 'next']);
  });

  it('passes a permit on at once when a value makes the subscriber leave', () => {
    const { starts, job } = jobs(createLimiter({ maxConcurrent: 1 }));
    const first = new Subject<void>();
    job(first).pipe(take(1)).subscribe();
    job().subscribe();
    first.next();
    expect([starts.length, vi.getTimerCount()]).toEqual([2, 0]);
  });

  it('stops endless synchronous work whose subscriber has left', () => {
    const limiter = createLimiter({ maxConcurrent: 1 });
    const produced = vi.fn();
    range(0, 1000).pipe(tap(produced), withLimiter(limiter), take(2)).subscribe();
    expect([produced.mock.calls.length, limiter.running]).toEqual([2, 0]);
  });

  it('frees the permit of work whose teardown throws', async () => {
    const { starts, job } = jobs(createLimiter({ maxConcurrent: 1 }));
    const subscription = job(new Observable(() => () => expect.fail('teardown'))).subscribe();
    job().subscribe();
    subscription.unsubscribe();
    await advance(1);
    expect(starts).toHaveLength(2);
  });
});

describe('a waiter that is unsubscribed', () => {
  it('uses no permit and no rate, wherever it stood', () =>
    marbles(({ flush }) => {
      const { starts, job } = jobs(createLimiter({ maxConcurrent: 1, rate: { count: 1, per: 10 } }));
      const subscriptions = numbers(6).map(() => job().subscribe());
      for (const index of [1, 3, 5]) subscriptions[index]!.unsubscribe();
      job().subscribe();
      flush();
      expect(starts).toEqual([0, 10, 20, 30]);
    }));

  it.each<[string, (all: Observable<unknown>) => Observable<unknown>, Observable<unknown>]>([
    ['from outside', (all) => all.pipe(takeUntil(timer(5))), NEVER],
    ['at a value', (all) => all.pipe(take(1)), timer(5)],
    ['at an error', (all) => all, timer(5).pipe(switchMap(() => throwError(() => 'no')))],
  ])('is not started as its pipeline is taken down %s', (_, end, work) =>
    marbles(({ flush }) => {
      const limiter = createLimiter({ maxConcurrent: 1 });
      const { starts, job } = jobs(limiter);
      end(range(0, 5).pipe(mergeMap(() => job(work)))).subscribe({ error: () => {} });
      flush();
      expect([starts, limiter.running, limiter.waiting]).toEqual([[0], 0, 0]);
    }),
  );

  it('before it arrives is never started', () => {
    const { starts, job } = jobs(createLimiter({ maxConcurrent: 1 }));
    new Observable((subscriber) => (subscriber.complete(), job().subscribe(subscriber))).subscribe();
    expect(starts).toEqual([]);
  });
});

describe('maxWaiting', () => {
  it('errors the one too many, and takes others once there is room', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const work = cold('---|');
      const job = work.pipe(withLimiter(createLimiter({ maxConcurrent: 1, maxWaiting: 1 })));
      expectObservable(job).toBe('        ---|');
      expectObservable(job).toBe('        ------|');
      expectObservable(job, '-^').toBe('  -#', undefined, new LimiterFullError(1));
      expectObservable(job, '----^').toBe('---------|');
      expectSubscriptions(work.subscriptions).toBe(['^--!', '---^--!', '------^--!']);
    }));

  it.each([
    ['synchronous', EMPTY, [0, 0, 0]],
    ['slow', timer(2), [0, 2, 4]],
  ])('of 0 refuses no %s job that follows another', (_, work, expected) =>
    marbles(({ flush }) => {
      const { starts, job } = jobs(createLimiter({ maxConcurrent: 1, maxWaiting: 0 }));
      concat(job(work), job(work), job(work)).subscribe();
      flush();
      expect(starts).toEqual(expected);
    }),
  );

  it('of 0 refuses what only the rate holds back', () => {
    const { job } = jobs(createLimiter({ maxConcurrent: 5, maxWaiting: 0, rate: { count: 1, per: 10 } }));
    const error = vi.fn();
    merge(job(), job()).subscribe({ error });
    expect(error.mock.calls[0]![0]).toMatchObject({
      name: 'LimiterFullError',
      message: 'The limiter is full: maxWaiting is 0',
    });
  });
});

describe('rate', () => {
  it('spaces out jobs that come one after another', () =>
    marbles(({ flush }) => {
      const { starts, job } = jobs(createLimiter({ maxConcurrent: 5, rate: { count: 1, per: 1000 } }));
      concat(job(), job(), job()).subscribe();
      flush();
      expect(starts).toEqual([0, 1000, 2000]);
    }));

  it('slides, and saves nothing up while idle', () =>
    marbles(({ cold, flush }) => {
      const { starts, job } = jobs(createLimiter({ maxConcurrent: Infinity, rate: { count: 2, per: 10 } }));
      cold('j--------jjj 88ms (jjj)')
        .pipe(mergeMap(() => job()))
        .subscribe();
      flush();
      expect(starts).toEqual([0, 9, 10, 19, 100, 100, 110]);
    }));

  it('takes its time from the scheduler, also past the longest host timer', () => {
    const scheduler = new VirtualTimeScheduler();
    const job = of(0).pipe(withLimiter(createLimiter({ maxConcurrent: 1, rate: { count: 1, per: 5e9 }, scheduler })));
    const starts: number[] = [];
    merge(job, job).subscribe(() => starts.push(scheduler.now()));
    scheduler.flush();
    expect(starts).toEqual([0, 5e9]);
  });

  it('holds one timer while any wait, and none otherwise', () => {
    const limiter = createLimiter({ maxConcurrent: 1, rate: { count: 1, per: 1000 } });
    const { job } = jobs(limiter);
    const timersAfter = (action: () => unknown) => (action(), vi.getTimerCount());
    expect(timersAfter(() => job(NEVER).subscribe().unsubscribe())).toBe(0);
    const waiters = [job().subscribe(), job().subscribe()];
    expect(waiters.map((waiter) => timersAfter(() => waiter.unsubscribe()))).toEqual([1, 0]);
    expect(timersAfter(() => merge(job(), job()).subscribe({ error: () => {} }))).toBe(1);
    expect(timersAfter(() => limiter.clear())).toBe(0);
  });
});

describe('clear', () => {
  it('errors those that wait, and leaves what runs, and what comes back, alone', () =>
    marbles(({ cold, expectObservable }) => {
      const limiter = createLimiter({ maxConcurrent: 1 });
      const job = cold('----|').pipe(withLimiter(limiter));
      expectObservable(job).toBe('               ----|');
      expectObservable(job.pipe(retry(1))).toBe('--------|');
      expectObservable(job).toBe('               --#', undefined, new LimiterClearedError());
      timer(2).subscribe(() => limiter.clear());
    }));

  it('says why in its error', () => {
    const limiter = createLimiter({ maxConcurrent: 1 });
    const error = vi.fn();
    for (const job of [NEVER, NEVER]) job.pipe(withLimiter(limiter)).subscribe({ error });
    limiter.clear();
    expect(error.mock.calls.map(String)).toEqual([
      'LimiterClearedError: The limiter was cleared while this work was waiting',
    ]);
  });
});

it('starts each job as early as order, concurrency and rate allow, and no earlier', () => {
  const arrival = fc.record({ at: fc.nat(40), ms: fc.nat(12) });
  const limits = fc.record({
    maxConcurrent: fc.integer({ min: 1, max: 4 }),
    count: fc.integer({ min: 1, max: 4 }),
    per: fc.integer({ min: 1, max: 15 }),
  });
  const property = fc.property(
    fc.array(arrival, { maxLength: 25, size: 'max' }),
    limits,
    (arrivals, { maxConcurrent, count, per }) =>
      marbles(({ flush }) => {
        const limiter = createLimiter({ maxConcurrent, rate: { count, per } });
        const inOrder = [...arrivals].sort((a, b) => a.at - b.at);
        const starts: number[] = [];
        inOrder.forEach(({ at, ms }, index) => {
          const work = defer(
            () => ((starts[index] = asyncScheduler.now()), ms % 2 ? timer(ms) : concat(timer(ms), NEVER)),
          );
          timer(at).subscribe(() => work.pipe(withLimiter(limiter), take(1)).subscribe());
        });
        flush();

        const expected: number[] = [];
        const freeAt = Array<number>(maxConcurrent).fill(0);
        for (const { at, ms } of inOrder) {
          const start = Math.max(at, freeAt.sort((a, b) => a - b)[0]!, (expected.at(-count) ?? -per) + per);
          freeAt[0] = start + ms;
          expected.push(start);
        }
        expect(starts).toEqual(expected);
      }),
  );
  fc.assert(property, { seed: 3, numRuns: 150 });
});

describe('bad options', () => {
  it.each([
    [{ maxConcurrent: 0 }, 'maxConcurrent must be an integer of at least 1, or an Observable, but is 0'],
    [
      { maxConcurrent: undefined },
      'maxConcurrent must be an integer of at least 1, or an Observable, but is undefined',
    ],
    [{ maxWaiting: -1 }, 'maxWaiting must be an integer of at least 0, but is -1'],
    [{ rate: 5 }, 'rate must be an object, but is 5'],
    [{ rate: { count: 0, per: 1 } }, 'rate.count must be an integer of at least 1, but is 0'],
    [{ rate: { count: 1 } }, 'rate.per must be more than 0 milliseconds, and finite, but is undefined'],
    [{ rate: { count: 1, per: Infinity } }, 'rate.per must be more than 0 milliseconds, and finite, but is Infinity'],
    [{ scheduler: 1 }, 'scheduler must be an RxJS scheduler, but is 1'],
  ])('%j is refused', (config, message) => {
    expect(() => createLimiter({ maxConcurrent: 1, ...config } as never)).toThrow(
      new TypeError(`createLimiter: ${message}`),
    );
  });

  it('options in place of a limiter are refused', () => {
    expect(() => withLimiter({ maxConcurrent: 1 } as never)).toThrow(
      'withLimiter: the limiter must be made by createLimiter, but is an object',
    );
  });
});
