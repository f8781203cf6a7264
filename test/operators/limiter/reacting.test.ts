import {
  asyncScheduler,
  BehaviorSubject,
  defer,
  EMPTY,
  finalize,
  mergeMap,
  NEVER,
  type Observable,
  of,
  range,
  retry,
  Subject,
  switchMap,
  take,
  takeUntil,
  throwError,
  timer,
} from 'rxjs';
import {
  adaptiveLimit,
  CircuitOpenError,
  createLimiter,
  type LimiterConfig,
  LimiterFullError,
  withLimiter,
} from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import { advance, raise, useFakeClock } from '../../support/timeline.js';

useFakeClock();

const failsAfter = (ms: number, error: unknown = 'down') => timer(ms).pipe(switchMap(() => throwError(() => error)));

/** Subscribes to all of `works` through one limiter, and gives when each started. */
async function startsOf(
  config: LimiterConfig,
  works: Observable<unknown>[],
  after = (limited: Observable<unknown>, _index: number) => limited,
) {
  const limiter = createLimiter(config);
  const starts: number[] = [];
  works.forEach((work, index) => {
    const limited = defer(() => (starts.push(asyncScheduler.now()), work)).pipe(withLimiter(limiter));
    after(limited, index).subscribe({ error: () => {} });
  });
  await vi.runAllTimersAsync();
  return starts;
}

describe('a limit that changes', () => {
  it('is followed, and 0 pauses', () =>
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const limited = withLimiter(createLimiter({ maxConcurrent: hot('--10-----2', { 0: 0, 1: 1, 2: 2 }) }));
      const work = cold('--|');
      expectObservable(range(0, 3).pipe(mergeMap(() => work.pipe(limited)))).toBe('11ms |');
      expectSubscriptions(work.subscriptions).toBe(['--^-!', '9ms ^-!', '9ms ^-!']);
    }));

  it.each([
    ['errors', '1-#', 'error'],
    ['completes at 0', '10|', new Error('createLimiter: maxConcurrent completed at 0, so nothing more can start')],
  ])('errors what waits and what comes later, if it %s', (_, limits, error) =>
    marbles(({ cold, expectObservable }) => {
      const job = cold('----|').pipe(withLimiter(createLimiter({ maxConcurrent: cold(limits, { 0: 0, 1: 1 }) })));
      expectObservable(job).toBe('----|');
      expectObservable(job).toBe('--#', undefined, error);
      expectObservable(job, '------^').toBe('------#', undefined, error);
    }),
  );

  it('may be adaptive', async () => {
    let [running, most] = [0, 0];
    // The service takes 8 at once, and queues the rest.
    const call = defer(() => {
      most = Math.max(most, ++running);
      return timer(10 * Math.max(1, running / 8)).pipe(finalize(() => running--));
    });
    await startsOf({ maxConcurrent: adaptiveLimit({ max: 100 }) }, Array(1_000).fill(call));
    expect(most).toBeGreaterThanOrEqual(8);
    expect(most).toBeLessThan(30);
  });
});

describe('a pause', () => {
  const pauseOn = (error: unknown) => (typeof error === 'number' ? error : undefined);

  it('from pauseOn begins before the permit passes on, and holds the retry back too', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const limited = withLimiter(createLimiter({ maxConcurrent: 1, pauseOn }));
      const [banned, next] = [cold('-#', undefined, 5), cold('-|')];
      expectObservable(banned.pipe(limited, retry(1))).toBe('--------#', undefined, 5);
      expectObservable(next.pipe(limited)).toBe('            -------|');
      expectSubscriptions(next.subscriptions).toBe('          ------^!');
      expectSubscriptions(banned.subscriptions).toBe(['^!', '-------^!']);
    }));

  it('is not cut short by a shorter one, and is not set by another error or a moment that has passed', async () => {
    const works = [failsAfter(1, 20), failsAfter(2, 5), failsAfter(1), failsAfter(1, -5), EMPTY, EMPTY];
    expect(await startsOf({ maxConcurrent: 2, pauseOn }, works)).toEqual([0, 0, 21, 21, 22, 22]);
  });

  it('from outside lets what runs finish, counts against maxWaiting, and needs no timer while nothing waits', async () => {
    const limiter = createLimiter({ maxConcurrent: 5, maxWaiting: 1 });
    limiter.pause(10);
    expect(vi.getTimerCount()).toBe(0);
    const seen: unknown[] = [];
    const note = (value: unknown) => seen.push([Date.now(), value]);
    for (const name of ['a', 'b']) of(name).pipe(withLimiter(limiter)).subscribe({ next: note, error: note });
    await advance(50);
    expect(seen).toEqual([
      [0, new LimiterFullError(1)],
      [10, 'a'],
    ]);
  });

  it.each([
    [
      () => NaN,
      { message: 'createLimiter: the result of pauseOn must be milliseconds or undefined, but is NaN', cause: 'down' },
    ],
    [() => Date.parse('2030-01-01'), { message: expect.stringContaining('which is a moment and not a span') }],
    [() => raise('a bug'), { message: 'a bug' }],
  ])('whose pauseOn fails gives that error to the call, and frees its permit', (pauseOn, expected) => {
    const [limiter, error] = [createLimiter({ maxConcurrent: 1, pauseOn }), vi.fn()];
    throwError(() => 'down')
      .pipe(withLimiter(limiter))
      .subscribe({ error });
    expect([error.mock.calls[0]![0], limiter.running]).toMatchObject([expected, 0]);
  });
});

describe('the breaker', () => {
  const breaker = { failures: 2, coolDown: 10 };
  const [ok, down] = [timer(1), failsAfter(1)];

  it('opens after failures in a row, lets one call probe after each coolDown, and closes at a success', async () => {
    const works = [down, down, down, ok, ok, ok, ok];
    expect(await startsOf({ maxConcurrent: 1, breaker }, works)).toEqual([0, 1, 12, 23, 24, 25, 26]);
  });

  it('lets one probe at a time, however many slots are free', async () => {
    const works = [down, down, timer(5), ok, ok];
    expect(await startsOf({ maxConcurrent: 2, breaker: { ...breaker, failures: 1 } }, works)).toEqual([
      0, 0, 11, 16, 16,
    ]);
  });

  it('counts anew after a success, or an error that is no failure', async () => {
    const works = [down, ok, down, failsAfter(1, 404), down, ok];
    const config = { maxConcurrent: 1, breaker: { ...breaker, isFailure: (error: unknown) => error !== 404 } };
    expect(await startsOf(config, works)).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it('is neither closed nor kept open by calls that began before it opened', async () => {
    const works = [down, timer(3), failsAfter(5), ok];
    expect(await startsOf({ maxConcurrent: 3, breaker: { ...breaker, failures: 1 } }, works)).toEqual([0, 0, 0, 11]);
  });

  it('lets the next call probe if one is unsubscribed, and stays open', async () => {
    const config = { maxConcurrent: 1, breaker };
    const leaves = (limited: Observable<unknown>, index: number) =>
      index === 2 ? limited.pipe(takeUntil(timer(15))) : limited;
    const starts = await startsOf(config, [down, down, NEVER, down, ok], leaves);
    expect([starts.slice(0, 3), starts[3]! < 17, starts[4]! - starts[3]!]).toEqual([[0, 1, 12], true, 11]);
  });

  it('takes a subscriber that leaves at its first value for a success', async () => {
    const works = [down, down, timer(1, 1), down, ok];
    expect(await startsOf({ maxConcurrent: 1, breaker }, works, (limited) => limited.pipe(take(1)))).toEqual([
      0, 1, 12, 13, 14,
    ]);
  });

  it("with 'fail' refuses what waits and what comes, until it is closed, but for the probe", () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const limited = withLimiter(
        createLimiter({ maxConcurrent: 1, breaker: { failures: 1, coolDown: 4, whenOpen: 'fail' } }),
      );
      const work = cold('--|');
      const [job, open] = [work.pipe(limited), new CircuitOpenError('error')];
      expectObservable(cold('-#').pipe(limited)).toBe('-#');
      expectObservable(job).toBe('             -#', undefined, open);
      expectObservable(job, '---^').toBe('     ---#', undefined, open);
      expectObservable(job, '-----^').toBe('   -------|');
      expectObservable(job, '------^').toBe('  ------#', undefined, open);
      expectObservable(job, '--------^').toBe('----------|');
      expectSubscriptions(work.subscriptions).toBe(['-----^-!', '--------^-!']);
    }));
});

describe('state', () => {
  function watch(config: LimiterConfig) {
    const limiter = createLimiter(config);
    const lines: string[] = [];
    const subscription = limiter.state.subscribe(({ running, waiting, maxConcurrent, heldBy = '' }) =>
      lines.push(`${Date.now()}: ${running}+${waiting}/${maxConcurrent} ${heldBy}`.trim()),
    );
    const run = (work: Observable<unknown>) => work.pipe(withLimiter(limiter)).subscribe({ error: () => {} });
    return { limiter, lines, subscription, run };
  }

  it('shows the counts and the limit, at once and at each change', async () => {
    const maxConcurrent = new BehaviorSubject(1);
    const { lines, run } = watch({ maxConcurrent });
    run(timer(5));
    run(NEVER).unsubscribe();
    maxConcurrent.next(2);
    await advance(5);
    expect(lines).toEqual(['0: 0+0/1', '0: 1+0/1', '0: 1+1/1 maxConcurrent', '0: 1+0/1', '0: 1+0/2', '5: 0+0/2']);
  });

  it('shows the rate while something waits for it', async () => {
    const { lines, run } = watch({ maxConcurrent: 2, rate: { count: 1, per: 10 } });
    run(EMPTY);
    run(EMPTY);
    await advance(10);
    expect([lines, vi.getTimerCount()]).toEqual([['0: 0+0/2', '0: 0+1/2 rate', '10: 0+0/2'], 0]);
  });

  it('shows a pause and an open breaker to their ends, though nothing waits', async () => {
    const { limiter, lines, run } = watch({ maxConcurrent: 1, breaker: { failures: 1, coolDown: 20 } });
    run(throwError(() => 'down'));
    limiter.pause(5);
    await advance(50);
    expect(lines).toEqual(['0: 0+0/1', '0: 0+0/1 breaker', '0: 0+0/1 pause', '5: 0+0/1 breaker', '20: 0+0/1']);
  });

  it('holds no timer once nobody listens', () => {
    const { limiter, subscription } = watch({ maxConcurrent: 1 });
    limiter.pause(10);
    subscription.unsubscribe();
    expect(vi.getTimerCount()).toBe(0);
  });

  it('may be acted on from inside next', () => {
    const { limiter, lines, run } = watch({ maxConcurrent: 1 });
    limiter.state.subscribe(({ waiting }) => waiting > 1 && limiter.clear());
    for (const work of [new Subject(), NEVER, NEVER]) run(work);
    expect(lines.slice(-2)).toEqual(['0: 1+2/1 maxConcurrent', '0: 1+0/1']);
  });
});

it.each([
  [{ pauseOn: 5 }, 'pauseOn must be a function, but is 5'],
  [{ breaker: { coolDown: 1 } }, 'breaker.failures must be an integer of at least 1, but is undefined'],
  [{ breaker: { failures: 1 } }, 'breaker.coolDown must be more than 0 milliseconds, and finite, but is undefined'],
  [{ breaker: { failures: 1, coolDown: 1, isFailure: true } }, 'breaker.isFailure must be a function, but is true'],
  [
    { breaker: { failures: 1, coolDown: 1, whenOpen: 'throw' } },
    `breaker.whenOpen must be 'wait' or 'fail', but is "throw"`,
  ],
])('createLimiter refuses %j', (config, message) => {
  expect(() => createLimiter({ maxConcurrent: 1, ...config } as never)).toThrow(
    new TypeError(`createLimiter: ${message}`),
  );
});

it('refuses a bad priority, and a pause that would never end', () => {
  const limiter = createLimiter({ maxConcurrent: 1 });
  expect(() => withLimiter(limiter, { priority: NaN })).toThrow(
    'withLimiter: priority must be a number, or an Observable',
  );
  expect(() => limiter.pause(Infinity)).toThrow('limiter.pause: the time must be at least 0 milliseconds, and finite');
});
