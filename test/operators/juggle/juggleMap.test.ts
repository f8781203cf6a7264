import {
  BehaviorSubject,
  concat,
  defer,
  EMPTY,
  finalize,
  firstValueFrom,
  lastValueFrom,
  map,
  NEVER,
  Observable,
  of,
  range,
  Subject,
  take,
  tap,
  throwError,
  TimeoutError,
  timer,
  toArray,
} from 'rxjs';
import {
  adaptiveLimit,
  defineSaga,
  batchMap,
  juggleMap,
  LimiterFullError,
  processTasks,
  runSaga,
  toOutputs,
} from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import {
  advance,
  afterAbort,
  backlog,
  hang,
  numbers,
  raise,
  resolveAfter,
  useFakeClock,
} from '../../support/timeline.js';

useFakeClock();

describe('with only a limit', () => {
  it('runs that many at once, and starts the next as one completes', () =>
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const work = { a: cold('------A|'), b: cold('-B|'), c: cold('--C|') };
      const source = hot('                       -abc--------|');
      const result = source.pipe(juggleMap((name) => work[name], 2));
      expectObservable(result).toBe('            ---B--CA----|');
      expectSubscriptions(work.c.subscriptions).toBe('----^--!');
      expectSubscriptions(source.subscriptions).toBe('^-----------!');
    }));

  it.each([
    ['an inner error', '-abc----|', '--#', '^---------', '---#', '^--!'],
    ['an error of the source', '-abc#', '-', '^---------', '----#', '^---!'],
    ['unsubscribing', '-abc----|', '-', '^----!', '-', '^----!'],
  ])('leaves the source and the inners, and starts no waiter, at %s', (_, inputs, first, span, output, left) =>
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const work = { a: cold(first), b: cold('-'), c: cold('C|') };
      const source = hot(inputs);
      expectObservable(source.pipe(juggleMap((name) => work[name], 2)), span).toBe(output);
      expectSubscriptions(source.subscriptions).toBe(left);
      expectSubscriptions(work.b.subscriptions).toBe(`--^${left.slice(3)}`);
      expectSubscriptions(work.c.subscriptions).toBe([]);
    }),
  );

  it('takes every kind of ObservableInput, and emits what a promise gives as it is', async () => {
    async function* letters() {
      yield* 'gh';
    }
    const [observable, generator] = [of('x'), letters()];
    const works = [['a', 'b'], 'cd', new Set('e'), Promise.resolve('f'), letters(), Promise.resolve(observable)];
    const result = of(...works, Promise.resolve(generator)).pipe(juggleMap((work) => work, 1));
    expect(await lastValueFrom(result.pipe(toArray()))).toEqual([...'abcdefgh'.split(''), observable, generator]);
  });

  it('errors as mergeMap does if project gives something else', async () => {
    const result = of(1).pipe(juggleMap(() => 5 as never));
    await expect(lastValueFrom(result)).rejects.toThrow("You provided '5' where a stream was expected");
  });

  it.each([{}, { ordered: true }, { partitionBy: () => 'same' }, { priority: () => 1, fairBy: (n) => n % 7 }])(
    'runs 30,000 synchronous waiters at once, on a flat stack, with %o',
    (options) => {
      const first = new Subject<number>();
      const seen = { values: 0, completed: false };
      range(0, 30_001)
        .pipe(juggleMap((n) => (n === 0 ? first : of(n)), { maxConcurrent: 1, ...options }))
        .subscribe({ next: () => seen.values++, complete: () => (seen.completed = true) });
      first.complete();
      expect(seen).toEqual({ values: 30_000, completed: true });
    },
  );

  it('stops a synchronous source and a synchronous inner when the subscriber leaves', () => {
    const [inputs, values] = [vi.fn(), vi.fn()];
    const inner = range(0, 1_000).pipe(tap(values));
    range(0, 1_000)
      .pipe(
        tap(inputs),
        juggleMap(() => inner),
        take(3),
      )
      .subscribe();
    expect([inputs.mock.calls.length, values.mock.calls.length]).toEqual([1, 3]);
  });

  it('aborts the signal of what runs when the stream ends early, and sets no timer for it', async () => {
    const signals: AbortSignal[] = [];
    const project = (ms: number, _, { signal }) => (signals.push(signal), ms ? resolveAfter(ms) : hang());
    await Promise.all([firstValueFrom(of(1, 0).pipe(juggleMap(project))), advance(1)]);
    expect([signals.map(({ aborted }) => aborted), vi.getTimerCount()]).toEqual([[false, true], 0]);
  });
});

describe('a live limit', () => {
  it('pauses until it emits and at 0, and never stops what runs', () =>
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const limit = hot('              --2-0-----1', { 0: 0, 1: 1, 2: 2 });
      const work = cold('---x|');
      const result = hot('(abcd|)').pipe(juggleMap(() => work, limit));
      expectObservable(result).toBe('  -----(xx)----x---x|');
      expectSubscriptions(work.subscriptions).toBe(['--^---!', '--^---!', '10ms ^---!', '14ms ^---!']);
      expectSubscriptions(limit.subscriptions).toBe('^ 17ms !');
    }));

  it.each([
    ['errors', '1-#', '--#', 'error'],
    [
      'gives a bad value',
      '1-x',
      '--#',
      new TypeError('juggleMap: a value of maxConcurrent must be an integer of at least 0, but is -1'),
    ],
    [
      'completes at 0 while an input waits',
      '10|',
      '---x#',
      new Error('juggleMap: maxConcurrent completed at 0, so nothing more can start'),
    ],
  ])('errors the stream if it %s', (_, limits, output, error) =>
    marbles(({ cold, expectObservable }) => {
      const maxConcurrent = cold(limits, { 0: 0, 1: 1, x: -1 });
      const result = cold('(ab|)').pipe(juggleMap(() => cold('---x|'), { maxConcurrent }));
      expectObservable(result).toBe(output, undefined, error);
    }),
  );

  it('may complete at 0 while the stream is idle, as when one takeUntil ends both', () =>
    marbles(({ cold, expectObservable }) => {
      const maxConcurrent = cold('0-|', { 0: 0 });
      expectObservable(cold('---|').pipe(juggleMap(() => [1], maxConcurrent))).toBe('---|');
      expectObservable(cold('---|').pipe(batchMap(() => [1], { maxConcurrent, maxSize: 2, maxWait: 1 }))).toBe('---|');
    }));

  it('may complete at 0 once nothing is left to start', () =>
    marbles(({ cold, expectObservable }) => {
      const result = cold('a|').pipe(juggleMap(() => cold('---x|'), cold('10|', { 0: 0, 1: 1 })));
      expectObservable(result).toBe('---x|');
    }));

  it('may be adaptive', async () => {
    let [running, most] = [0, 0];
    // The service takes 8 at once, and queues the rest.
    const call = () => {
      most = Math.max(most, ++running);
      return timer(10 * Math.max(1, running / 8)).pipe(finalize(() => running--));
    };
    range(0, 2_000)
      .pipe(juggleMap(call, adaptiveLimit({ max: 100 })))
      .subscribe();
    await vi.runAllTimersAsync();
    expect(most).toBeGreaterThanOrEqual(8);
    expect(most).toBeLessThan(30);
  });
});

describe('maxWaiting', () => {
  it('errors the stream at one waiter too many, and counts neither what runs nor what has started since', () =>
    marbles(({ cold, hot, expectObservable }) => {
      const result = hot('ab--c--d').pipe(juggleMap(() => cold('---|'), { maxConcurrent: 1, maxWaiting: 1 }));
      expectObservable(result).toBe('-');
      const tooMany = hot('ab--cd').pipe(juggleMap(() => cold('---|'), { maxConcurrent: 1, maxWaiting: 1 }));
      expectObservable(tooMany).toBe('-----#', undefined, new LimiterFullError(1));
    }));

  it('counts those that wait for their partition', () =>
    marbles(({ hot, expectObservable }) => {
      const result = hot('ab-a').pipe(juggleMap(() => NEVER, { partitionBy: (key) => key, maxWaiting: 0 }));
      expectObservable(result).toBe('---#', undefined, new LimiterFullError(0));
    }));
});

describe('ordered', () => {
  it("passes the first unfinished input's values at once, and frees the slot of one that is held back", () =>
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const work = { a: cold('-A----A|'), b: cold('B|'), c: cold('-C-------D|') };
      const result = hot('abc|').pipe(juggleMap((name) => work[name], { maxConcurrent: 2, ordered: true }));
      expectObservable(result).toBe('-A----A(BC)D|');
      expectSubscriptions(work.c.subscriptions).toBe('--^---------!');
    }));

  it('starts nothing while that many inputs are held back', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const [slow, quick] = [cold('---------|'), cold('-|')];
      const result = range(0, 5).pipe(juggleMap((n) => (n ? quick : slow), { maxConcurrent: 2, ordered: 2 }));
      expectObservable(result).toBe('----------|');
      expectSubscriptions(quick.subscriptions).toBe(['^!', '-^!', '9ms ^!', '9ms ^!']);
    }));

  it('holds back 1,024 by default', () => {
    const project = vi.fn((n: number) => (n ? EMPTY : NEVER));
    range(0, 2_000)
      .pipe(juggleMap(project, { ordered: true }))
      .subscribe();
    expect(project).toHaveBeenCalledTimes(1 + 1_024);
  });

  it('lets the first unfinished input start, however many are held back, and whoever was ready before it', () =>
    marbles(({ cold, expectObservable }) => {
      const work = (name: string) => cold(name === 'a1' ? '-----(x|)' : '-(x|)', { x: name });
      const options = { maxConcurrent: 2, ordered: 1, partitionBy: (name: string) => name[0] };
      const result = of('a1', 'a2', 'b1', 'c1').pipe(juggleMap(work, options));
      expectObservable(result.pipe(toArray())).toBe('7ms (x|)', { x: ['a1', 'a2', 'b1', 'c1'] });
    }));

  it('errors at once, so what has come out is a beginning of the whole', () =>
    marbles(({ cold, expectObservable }) => {
      const work = { a: cold('A-----|'), b: cold('-B|'), c: cold('---#') };
      expectObservable(of('a', 'b', 'c').pipe(juggleMap((name) => work[name], { ordered: true }))).toBe('A--#');
    }));

  it('keeps the order when a subscriber ends a later input from inside next', () => {
    const works = numbers(3).map(() => new Subject<string>());
    const seen: string[] = [];
    const endOthers = (value: string) =>
      value === 'b1' && works.forEach((work) => (work.next('more'), work.complete()));
    of(...works)
      .pipe(
        juggleMap((work) => work, { ordered: true }),
        tap(endOthers),
      )
      .subscribe({ next: (value) => seen.push(value), complete: () => seen.push('end') });
    works[1]!.next('b1');
    works[1]!.next('b2');
    works[2]!.next('c1');
    works[0]!.complete();
    expect(seen).toEqual(['b1', 'b2', 'more', 'c1', 'more', 'end']);
  });
});

describe('who starts next', () => {
  const slowly = (name: string) => timer(2).pipe(map(() => name));

  it('partitionBy runs one of a key at a time, and those behind it take no slot', () =>
    marbles(({ expectObservable }) => {
      const options = { maxConcurrent: 2, partitionBy: (name: string) => name.toLowerCase() };
      const work = (name: string) => timer(name === 'b' ? 1 : 2).pipe(map(() => name));
      expectObservable(of('a', 'A', 'b').pipe(juggleMap(work, options))).toBe('-ba-(A|)');
    }));

  it('priority starts the highest first, and equals in their order', () =>
    marbles(({ expectObservable }) => {
      const priority = (name: string) => ({ c: 1, d: -1, e: 1 })[name] ?? 0;
      expectObservable(of(...'abcde'.split('')).pipe(juggleMap(slowly, { maxConcurrent: 1, priority }))).toBe(
        '--a-c-e-b-(d|)',
      );
    }));

  it('a live priority is followed while its input waits, and one that falls back has its old place', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const live = { b: cold('(10)', { 0: 0, 1: 1 }), d: cold('---1', { 1: 1 }) };
      const priority = (name: string) => live[name] ?? 0;
      expectObservable(of(...'abcd'.split('')).pipe(juggleMap(slowly, { maxConcurrent: 1, priority }))).toBe(
        '--a-b-d-(c|)',
      );
      expectSubscriptions(live.d.subscriptions).toBe('^---!');
    }));

  it('stops following priorities when the subscriber leaves', () => {
    const priority = new BehaviorSubject(0);
    const subscription = range(0, 3)
      .pipe(juggleMap(() => NEVER, { maxConcurrent: 1, priority: () => priority }))
      .subscribe();
    expect(priority.observed).toBe(true);
    subscription.unsubscribe();
    expect(priority.observed).toBe(false);
  });

  it('fairBy lets the keys take turns', () =>
    marbles(({ expectObservable }) => {
      const fairBy = (name: string) => name < 'x';
      expectObservable(of(...'abcdxy'.split('')).pipe(juggleMap(slowly, { maxConcurrent: 1, fairBy }))).toBe(
        '--a-b-x-c-y-(d|)',
      );
    }));

  it.each([
    [{ partitionBy: () => raise('no key') }, 'no key'],
    [{ fairBy: () => raise('no tenant') }, 'no tenant'],
    [{ priority: () => throwError(() => new Error('no rank')) }, 'no rank'],
    [{ priority: () => NaN }, 'juggleMap: the result of priority must be a number, or an Observable, but is NaN'],
    [{ priority: () => of('high') }, 'juggleMap: a value of priority must be a number, but is "high"'],
  ])('a callback that fails errors the stream, and the input does not start: %o', async (options, message) => {
    const project = vi.fn(() => EMPTY);
    await expect(lastValueFrom(of(1).pipe(juggleMap(project, options as never)))).rejects.toThrow(message);
    expect(project).not.toHaveBeenCalled();
  });
});

describe('attempts', () => {
  it('a retry calls project again, keeps its slot, and takes back nothing that was emitted', () =>
    marbles(({ cold, expectObservable }) => {
      const project = (name: string, index: number, { attempt }) =>
        cold(name === 'a' && attempt < 3 ? 'x#' : 'x|', { x: `${name}${index}.${attempt}` });
      const result = of('a', 'b').pipe(juggleMap(project, { maxConcurrent: 1, retry: { count: 2, delay: 2 } }));
      expectObservable(result).toBe('p--q--rs|', { p: 'a0.1', q: 'a0.2', r: 'a0.3', s: 'b1.1' });
    }));

  it('a timeout counts from the start of each attempt, and the last one errors the stream', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const work = { a: cold('--|'), b: cold('-') };
      const result = of('a', 'b').pipe(juggleMap((name) => work[name], { maxConcurrent: 1, timeout: 3, retry: 1 }));
      expectObservable(result).toBe('8ms #', undefined, expect.any(TimeoutError));
      expectSubscriptions(work.b.subscriptions).toBe(['--^--!', '-----^--!']);
    }));

  it('a promise that timed out gets abortGrace to end before its retry, and its value is dropped', async () => {
    const seen: unknown[] = [];
    const project = (_, __, { signal, attempt }) =>
      attempt === 1 ? afterAbort(signal, 5) : Promise.resolve(Date.now());
    of(0)
      .pipe(juggleMap(project, { timeout: 10, retry: 1 }))
      .subscribe((value) => seen.push(value));
    await advance(100);
    expect(seen).toEqual([15]);
  });

  it('unsubscribing drops a retry that has not begun', () => {
    const project = vi.fn(() => throwError(() => 'no'));
    of(0)
      .pipe(juggleMap(project, { retry: { delay: 5 } }))
      .subscribe()
      .unsubscribe();
    expect([project.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
  });

  it('a retry waits for the rollback of a saga that timed out', async () => {
    const log: string[] = [];
    const saga = defineSaga('slow').step('hold', {
      execute: () => (log.push(`hold ${Date.now()}`), timer(20)),
      compensate: () => timer(20).pipe(tap(() => log.push(`freed ${Date.now()}`))),
    });
    const project = () => of(0).pipe(runSaga(saga), toOutputs());
    of(0)
      .pipe(juggleMap(project, { timeout: 10, retry: 1 }))
      .subscribe({ error: () => {} });
    await advance(45);
    expect(log).toEqual(['hold 0', 'freed 40', 'hold 40']);
  });

  it.each([
    ['times out', NEVER, 15],
    [
      'fails',
      concat(
        timer(3),
        throwError(() => 'no'),
      ),
      8,
    ],
  ])(
    'an attempt around it that %s waits for the promises that it aborts',
    async (_, other: Observable<unknown>, at) => {
      const starts: number[] = [];
      const process = () =>
        defer(() => (starts.push(Date.now()), of(0, 1))).pipe(
          juggleMap((n, _, { signal }) => (n ? other : afterAbort(signal, 5))),
        );
      of(0)
        .pipe(processTasks({ pull: backlog([0]), process, maxConcurrent: 1, timeout: 10, retry: 1 }))
        .subscribe();
      await advance(50);
      expect(starts).toEqual([0, at]);
    },
  );
});

it.each([
  [0, 'maxConcurrent must be an integer of at least 1, or an Observable, but is 0'],
  ['4', 'the options must be an object, but is "4"'],
  [{ maxConcurrent: 1.5 }, 'maxConcurrent must be an integer of at least 1, or an Observable, but is 1.5'],
  [{ ordered: 0 }, 'ordered must be a boolean, or an integer of at least 1, but is 0'],
  [{ ordered: true, priority: () => 0 }, 'ordered must be left out with priority or fairBy, but is true'],
  [{ ordered: 5, fairBy: () => 0 }, 'ordered must be left out with priority or fairBy, but is 5'],
  [{ partitionBy: 'id' }, 'partitionBy must be a function, but is "id"'],
  [{ priority: 1 }, 'priority must be a function, but is 1'],
  [{ fairBy: 'tenant' }, 'fairBy must be a function, but is a string'],
  [{ maxWaiting: -1 }, 'maxWaiting must be an integer of at least 0, but is -1'],
  [{ timeout: 0 }, 'timeout must be more than 0 milliseconds, but is 0'],
  [{ concurrency: 4 }, 'there is no option concurrency'],
  [{ prefetch: 4 }, 'there is no option prefetch'],
  [{ scheduler: 1 }, 'scheduler must be an RxJS scheduler, but is 1'],
  [{ telemetry: {} }, 'telemetry must be the result of openTelemetry(), but is an object'],
])('refuses %j at once', (config, message) => {
  expect(() => juggleMap(() => EMPTY, config as never)).toThrow(new TypeError(`juggleMap: ${message}`));
});

it('refuses a project that is no function', () => {
  expect(() => juggleMap(EMPTY as never)).toThrow('juggleMap: project must be a function');
});
