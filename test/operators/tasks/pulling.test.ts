import { concat, EMPTY, interval, map, mergeMap, NEVER, Observable, of, Subject, take, tap, timer } from 'rxjs';
import { processTasks, type PullContext } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import {
  advance,
  backlog,
  inTurn,
  numbers,
  raise,
  resolveAfter,
  timeline,
  useFakeClock,
} from '../../support/timeline.js';

const instant = () => undefined;
const lasting = (ms: number) => timer(ms);
const none = () => [];
const down = () => raise('down');

useFakeClock();

describe('how much is pulled', () => {
  it('pulls again only when load falls below minConcurrent', () =>
    marbles(({ cold, expectObservable }) => {
      const wakes = cold('w------------');
      // tasks finish:    --x--x---x-xx
      const limits = '    3----2-----23';
      const pull = backlog([2, 5, 9, 6, 7]);
      const events = wakes.pipe(processTasks({ minConcurrent: 2, maxConcurrent: 3, pull, process: lasting }));
      expectObservable(events.pipe(mergeMap((e) => (e.type === 'pulled' ? [String(e.limit)] : [])))).toBe(limits);
    }));

  it('reports an ending before the refill that it causes, and idle last', () =>
    marbles(({ flush }) => {
      const run = timeline(of(0).pipe(processTasks({ pull: backlog([2, 3]), process: lasting, maxConcurrent: 1 })));
      flush();
      expect(run.lines).toEqual([
        ...['0 pulled 1/1', '0 started 2', '2 completed 2', '2 pulled 1/1', '2 started 3'],
        ...['5 completed 3', '5 pulled 0/1', '5 idle', '5 end'],
      ]);
    }));

  it('holds prefetched tasks beyond those that run', () =>
    marbles(({ flush }) => {
      const pull = backlog([2, 3, 4, 5]);
      const run = timeline(of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent: 1, prefetch: 2 })));
      flush();
      expect(run.only('started')).toEqual(['0 started 2', '2 started 3', '5 started 4', '9 started 5']);
      expect(run.only('pulled').slice(0, 3)).toEqual(['0 pulled 3/3', '2 pulled 1/1', '5 pulled 0/1']);
    }));

  it('fills every slot with pulls of maxPullSize, from one wake', () =>
    marbles(({ cold, flush }) => {
      const config = { pull: backlog(numbers(100)), process: () => timer(1000), maxConcurrent: 20, maxPullSize: 5 };
      const run = timeline(cold('w').pipe(processTasks(config)));
      flush();
      expect(run.only('pulled').filter((line) => line.startsWith('0 '))).toEqual(Array(4).fill('0 pulled 5/5'));
      expect(run.only('completed')).toHaveLength(100);
      expect(run.only('idle')).toEqual(['5000 idle']);
    }));

  it('does not hold quick tasks up behind a slow one', () =>
    marbles(({ flush }) => {
      const pull = backlog([60_000, ...Array(29).fill(1000)]);
      const run = timeline(of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent: 10 })));
      flush();
      expect(run.only('completed').slice(-2)).toEqual(['4000 completed 1000', '60000 completed 60000']);
      expect(run.only('started').filter((line) => line.startsWith('0 '))).toHaveLength(10);
    }));

  it('asks for Infinity when nothing limits it', () =>
    marbles(({ flush }) => {
      const run = timeline(of(0).pipe(processTasks({ pull: backlog([1]), process: lasting, maxConcurrent: Infinity })));
      flush();
      expect(run.only('pulled', 'end')).toEqual([
        '0 pulled 1/Infinity',
        '0 pulled 0/Infinity',
        '1 pulled 0/Infinity',
        '1 end',
      ]);
    }));

  it('opens several pulls only while they find tasks, and reserves their slots', () =>
    marbles(({ cold, expectSubscriptions, flush }) => {
      const full = cold('--(t|)', { t: ['a', 'b'] });
      const empty = cold('---|');
      const pull = vi.fn(
        inTurn<unknown>(
          () => full,
          () => empty,
        ),
      );
      const config = { pull, process: () => NEVER, maxConcurrent: 5, maxPullSize: 2, maxConcurrentPulls: 3 };
      timeline(cold('ww----ww').pipe(processTasks(config)));
      expectSubscriptions(full.subscriptions).toBe('^-!');
      expectSubscriptions(empty.subscriptions).toBe(['--^--!', '--^--!', '-----^--!', '--------^--!']);
      flush();
      expect(pull.mock.calls.map(([limit]) => limit)).toEqual([2, 2, 1, 2, 2]);
    }));
});

describe('wakes', () => {
  it('pull nothing until the first', () =>
    marbles(({ cold, flush }) => {
      const run = timeline(cold('---w').pipe(processTasks({ pull: none, process: instant, maxConcurrent: 1 })));
      flush();
      expect(run.lines).toEqual(['3 pulled 0/1', '3 idle']);
    }));

  it('start new tasks beside one that runs', () =>
    marbles(({ cold, flush }) => {
      const pull = backlog<string>([]);
      const wakes = cold('a 999ms b 999ms c').pipe(tap((task) => pull.left.push(task)));
      const run = timeline(wakes.pipe(processTasks({ pull, process: () => timer(10_000), maxConcurrent: 100 })));
      flush();
      expect(run.only('started')).toEqual(['0 started a', '1000 started b', '2000 started c']);
    }));

  it('pull above minConcurrent, and are remembered until there is room', () =>
    marbles(({ cold, flush }) => {
      const config = { pull: backlog([2, 9, 3, 1]), process: lasting, minConcurrent: 1, maxConcurrent: 2 };
      const run = timeline(cold('ww-----w').pipe(processTasks(config)));
      flush();
      expect(run.only('pulled')).toEqual(['0 pulled 2/2', '2 pulled 1/1', '7 pulled 1/1', '9 pulled 0/2']);
    }));

  it('are all that pulls when minConcurrent is 0', () =>
    marbles(({ cold, flush }) => {
      const config = { pull: backlog([1, 1, 1]), process: lasting, minConcurrent: 0, maxConcurrent: 1 };
      const run = timeline(cold('w----(w|)').pipe(processTasks(config)));
      flush();
      expect(run.only('pulled', 'idle', 'end')).toEqual(['0 pulled 1/1', '1 idle', '5 pulled 1/1', '6 idle', '6 end']);
    }));

  it('are not needed to top up a prefetch when minConcurrent is 0', () =>
    marbles(({ flush }) => {
      const config = { pull: backlog([1, 1, 1]), process: lasting, minConcurrent: 0, maxConcurrent: 1, prefetch: 1 };
      const run = timeline(of(0).pipe(processTasks(config)));
      flush();
      expect(run.only('pulled', 'end')).toEqual(['0 pulled 2/2', '2 pulled 1/2', '3 pulled 0/2', '3 end']);
    }));

  it('during a pull cause one more, however many they are', () =>
    marbles(({ cold, expectSubscriptions, flush }) => {
      const pulls = cold('----(e|)', { e: [] });
      const run = timeline(cold('wwww').pipe(processTasks({ pull: () => pulls, process: instant, maxConcurrent: 9 })));
      expectSubscriptions(pulls.subscriptions).toBe(['^---!', '----^---!']);
      flush();
      expect(run.only('idle')).toEqual(['8 idle']);
    }));

  it('cost two pulls for a lone task, and not one for each slot', () =>
    marbles(({ flush }) => {
      const pull = backlog<number>([]);
      const wakes = interval(10).pipe(
        take(100),
        tap((task) => pull.left.push(task)),
      );
      const run = timeline(wakes.pipe(processTasks({ pull, process: instant, maxConcurrent: 100 })));
      flush();
      expect([run.only('completed').length, run.only('pulled').length]).toEqual([100, 200]);
    }));

  it('come from period too, until the source completes', () =>
    marbles(({ cold, flush }) => {
      const pull = inTurn<number[]>(none, none, none, () => [20], none);
      const config = { pull, process: lasting, maxConcurrent: 2, period: 4 };
      const run = timeline(cold('--w------|').pipe(processTasks(config)));
      flush();
      expect(run.only('pulled', 'end')).toEqual([
        ...['0 pulled 0/2', '2 pulled 0/2', '4 pulled 0/2', '8 pulled 1/2', '8 pulled 0/1'],
        ...['28 pulled 0/2', '28 end'],
      ]);
    }));

  it('are not needed for a task that another one adds, even during a pull', () =>
    marbles(({ flush }) => {
      const tasks = ['a'];
      const pull = () => {
        const found = tasks.splice(0);
        return timer(5).pipe(map(() => found));
      };
      const process = (task: string) => timer(2).pipe(tap(() => task === 'a' && tasks.push('b')));
      const run = timeline(of(0).pipe(processTasks({ pull, process, maxConcurrent: 2 })));
      flush();
      expect(run.only('started', 'idle')).toEqual(['5 started a', '15 started b', '25 idle']);
    }));
});

describe('a pull', () => {
  it('may emit several arrays, each of which starts at once', () =>
    marbles(({ cold, flush }) => {
      const pull = inTurn<unknown>(
        () => cold('-a-b-|', { a: [9], b: [8, 7] }),
        () => EMPTY,
      );
      const run = timeline(of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent: 2 })));
      flush();
      expect(run.only('pulled', 'started').slice(0, 6)).toEqual([
        ...['1 pulled 1/2', '1 started 9', '3 pulled 2/2', '3 started 8'],
        ...['10 started 7', '11 pulled 0/1'],
      ]);
    }));

  it('may reuse the array that it emits', () =>
    marbles(({ flush }) => {
      const buffer: string[] = [];
      const reusing = of('a', 'b').pipe(map((task) => ((buffer[0] = task), buffer)));
      const pull = inTurn<unknown>(() => reusing, none);
      const run = timeline(of(0).pipe(processTasks({ pull, process: instant, maxConcurrent: 2 })));
      flush();
      expect(run.only('completed')).toEqual(['0 completed a', '0 completed b']);
    }));

  it('may give equal tasks, and undefined ones, which count separately', () => {
    const pull = backlog([undefined, undefined, 'a', 'a']);
    const { events } = timeline(of(0).pipe(processTasks({ pull, process: instant, maxConcurrent: 4 })));
    expect(events.flatMap((event) => (event.type === 'taskCompleted' ? [event.id] : []))).toEqual([0, 1, 2, 3]);
  });

  it('is told which tasks wait and run as it starts, and has its own signal', () =>
    marbles(({ flush }) => {
      const contexts: PullContext[] = [];
      const next = backlog([1, 2, 3]);
      const pull = (limit: number, context: PullContext) => (contexts.push(context), next(limit));
      timeline(of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent: 1, prefetch: 2 })));
      flush();
      expect(contexts.map(({ held }) => held)).toEqual([[], [2, 3], [3], []]);
      expect(new Set(contexts.map(({ signal }) => signal)).size).toBe(4);
    }));
});

describe('a failed pull', () => {
  const config = { process: instant, maxConcurrent: 3 };

  it('is retried after its delay, which wakes do not shorten and need not follow', () =>
    marbles(({ cold, flush }) => {
      const pull = inTurn<unknown>(down, backlog('a'));
      const run = timeline(cold('w-w-w').pipe(processTasks({ ...config, pull, pullRetry: { delay: 1000 } })));
      flush();
      expect(run.lines.slice(0, 3)).toEqual(['0 pullFailed: down', '1000 pulled 1/3', '1000 started a']);
    }));

  it('is retried when only wakes pull, and keeps the stream from completing', () =>
    marbles(({ flush }) => {
      const pull = inTurn<unknown>(down, none);
      const run = timeline(of(0).pipe(processTasks({ ...config, pull, minConcurrent: 0, pullRetry: { delay: 5 } })));
      flush();
      expect(run.lines).toEqual(['0 pullFailed: down', '5 pulled 0/3', '5 idle', '5 end']);
    }));

  it('is retried for as long as an outage lasts', () =>
    marbles(({ flush }) => {
      const pull = inTurn<unknown>(...Array(600).fill(down), backlog('abc'));
      const run = timeline(
        NEVER.pipe(processTasks({ ...config, pull, period: 1000, pullRetry: { delay: 1000 } })),
        601_000,
      );
      flush();
      expect(run.only('pullFailed')).toHaveLength(600);
      expect(run.only('started')).toEqual(['600000 started a', '600000 started b', '600000 started c']);
    }));

  it.each([
    ['finds tasks', () => ['a']],
    ['finds none', none],
  ])('counts from 1 again after a pull that %s', (_, success) =>
    marbles(({ cold, flush }) => {
      const delay = vi.fn((_error: unknown, _count: number) => timer(1));
      const pull = inTurn<unknown>(down, down, success, down, down, none);
      timeline(cold('w---w').pipe(processTasks({ ...config, pull, pullRetry: { count: 2, delay } })));
      flush();
      expect(delay.mock.calls.map(([, count]) => count)).toEqual([1, 2, 1, 2]);
    }),
  );

  it('counts once with others that fail during its delay', () =>
    marbles(({ cold, flush }) => {
      const pull = inTurn<unknown>(
        () => ['a'],
        () => cold('-#'),
        () => cold('--#'),
        none,
      );
      const pace = { maxPullSize: 1, maxConcurrentPulls: 2, pullRetry: { count: 1, delay: 5 } };
      const run = timeline(of(0).pipe(processTasks({ ...config, ...pace, pull })));
      flush();
      expect(run.lines.slice(3)).toEqual([
        '1 pullFailed: error',
        '2 pullFailed: error',
        '6 pulled 0/1',
        '6 idle',
        '6 end',
      ]);
    }));

  it.each([
    ['are used up', 0],
    ['have a delay that throws', { delay: () => raise('delay') }],
    ['have a delay that is empty', { delay: () => EMPTY }],
  ])("closes, and then errors with the pull's error, when the retries %s", (_, pullRetry) =>
    marbles(({ flush }) => {
      const pull = inTurn<unknown>(
        () => [5],
        down,
        () => [1],
      );
      const run = timeline(
        NEVER.pipe(processTasks({ pull, process: lasting, maxConcurrent: 2, period: 1, pullRetry })),
      );
      flush();
      expect(run.lines.slice(2)).toEqual(['0 pullFailed: down', '5 completed 5', '5 end: down']);
    }),
  );

  it('keeps the tasks that it emitted before failing', () =>
    marbles(({ cold, flush }) => {
      const pull = inTurn<unknown>(() => cold('t#', { t: [5] }), none);
      const run = timeline(of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent: 2, pullRetry: 1 })));
      flush();
      expect(run.only('pullFailed', 'completed', 'end')).toEqual(['1 pullFailed: error', '5 completed 5', '5 end']);
    }));

  it.each([
    [undefined, 'undefined'],
    ['abc', '"abc"'],
    [{ rows: [] }, 'an object'],
    [new Set([1]), 'an instance of Set'],
    [concat(of(7), NEVER), '7'],
  ])('is one that gives no array: %#', (result, shown) => {
    const run = timeline(of(0).pipe(processTasks({ ...config, pull: () => result as never, pullRetry: 0 })));
    const error = new TypeError(`processTasks: a pull must give an array, but gave ${shown}`);
    expect(run.errors).toEqual([error, error]);
  });

  it('is one that times out, which is unsubscribed', () =>
    marbles(({ cold, expectSubscriptions, flush }) => {
      const pulls = cold<never>('-');
      const pace = { pullTimeout: 3, pullRetry: { count: 1, delay: 2 } };
      const run = timeline(of(0).pipe(processTasks({ ...config, ...pace, pull: () => pulls })));
      expectSubscriptions(pulls.subscriptions).toBe(['^--!', '-----^--!']);
      flush();
      expect(run.lines).toEqual(['3 pullFailed: TimeoutError', '8 pullFailed: TimeoutError', '8 end: TimeoutError']);
    }));

  it('releases what it emits as its timeout aborts it', () =>
    marbles(({ flush }) => {
      const flushing = (_limit: number, { signal }: PullContext) =>
        new Observable((subscriber) => signal.addEventListener('abort', () => subscriber.next(['a'])));
      const pull = inTurn<unknown>(flushing, none);
      const run = timeline(of(0).pipe(processTasks({ ...config, pull, pullTimeout: 3, pullRetry: 1 })));
      flush();
      expect(run.only('started', 'released', 'end')).toEqual(['3 released a', '3 end']);
    }));

  describe('that is a promise', () => {
    it('frees its slots at its timeout, and its late tasks are released and pulled again', async () => {
      const source = backlog<string>([]);
      const pull = inTurn<unknown>(() => resolveAfter(50, ['a']), source);
      const release = (tasks: readonly unknown[]) => source.left.push(...(tasks as string[]));
      const pace = { pullTimeout: 10, pullRetry: { delay: 5 } };
      const run = timeline(concat(of(0), NEVER).pipe(processTasks({ ...config, ...pace, pull, release })));
      await advance(100);
      expect(run.lines.slice(0, 7)).toEqual([
        ...['10 pullFailed: TimeoutError', '15 pulled 0/3', '15 idle'],
        ...['50 pulled 1/3', '50 released a', '50 pulled 1/3', '50 started a'],
      ]);
    });

    it.each([[[]], ['abc']])('has nothing to release when it gives %j late', async (late) => {
      const pull = inTurn<unknown>(() => resolveAfter(50, late), none);
      const run = timeline(concat(of(0), NEVER).pipe(processTasks({ ...config, pull, pullTimeout: 10, pullRetry: 1 })));
      await advance(100);
      expect(run.lines.at(-1)).toBe('10 idle');
    });
  });

  it('still counts after a task has completed', async () => {
    const pull = inTurn<unknown>(() => [5], down);
    const pullRetry = { count: 1, delay: 10 };
    const run = timeline(of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent: 2, pullRetry })));
    await advance(30);
    expect(run.only('pullFailed', 'end')).toEqual(['0 pullFailed: down', '10 pullFailed: down', '10 end: down']);
  });

  it('is followed by one pull, and not by maxConcurrentPulls', async () => {
    const pull = vi.fn(
      inTurn<unknown>(
        () => [99],
        down,
        () => NEVER,
      ),
    );
    const config = { maxConcurrent: 9, maxPullSize: 1, maxConcurrentPulls: 3, pullRetry: { delay: 10 } };
    timeline(of(0).pipe(processTasks({ pull, process: lasting, ...config })));
    await advance(20);
    expect(pull).toHaveBeenCalledTimes(3);
  });

  it('leaves no timer behind if its delay function closes the stream', async () => {
    const close = new Subject<void>();
    const pullRetry = { delay: () => (close.next(), timer(60_000)) };
    const run = timeline(
      of(0).pipe(processTasks({ pull: down, process: instant, maxConcurrent: 1, close, pullRetry })),
    );
    await advance(1);
    expect([run.lines.at(-1), vi.getTimerCount()]).toEqual(['0 end', 0]);
  });

  it('gives its late tasks ids of their own', async () => {
    const pull = inTurn<unknown>(() => resolveAfter(10, ['c', 'd']), backlog('ab'));
    const config = { maxConcurrent: 2, pullTimeout: 5, pullRetry: 1 };
    const run = timeline(of(0).pipe(processTasks({ pull, process: () => timer(20), ...config })));
    await advance(10);
    expect(run.events.flatMap((event) => ('id' in event ? [event.id] : []))).toEqual([0, 1, 2, 3]);
  });
});

describe('promises', () => {
  it('that settle together are refilled by one pull', async () => {
    const together = resolveAfter(5);
    const run = timeline(
      of(0).pipe(processTasks({ pull: backlog('abcdef'), process: () => together, maxConcurrent: 3 })),
    );
    await advance(10);
    expect(run.only('pulled')).toEqual(['0 pulled 3/3', '5 pulled 3/3', '5 pulled 0/3']);
  });

  it('may resolve to an Observable of arrays', async () => {
    const pull = inTurn<unknown>(() => resolveAfter(5, of(['a'], ['b'])), none);
    const run = timeline(of(0).pipe(processTasks({ pull, process: instant, maxConcurrent: 2 })));
    await advance(10);
    expect(run.only('completed', 'end')).toEqual(['5 completed a', '5 completed b', '5 end']);
  });

  it('that reject together are refilled by one pull too', async () => {
    const failure = resolveAfter(5).then(down);
    const run = timeline(of(0).pipe(processTasks({ pull: backlog('abc'), process: () => failure, maxConcurrent: 3 })));
    await advance(5);
    expect(run.only('pulled')).toEqual(['0 pulled 3/3', '5 pulled 0/3']);
  });
});

describe('a live maxConcurrent', () => {
  it('is 0 until it emits, starts waiting tasks when it rises, and lets running ones finish when it falls', () =>
    marbles(({ cold, flush }) => {
      const maxConcurrent = cold('--a-b-a', { a: 1, b: 3 });
      const pull = inTurn<number[]>(() => [5, 6, 7, 1], none);
      const run = timeline(of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent, minConcurrent: 9 })));
      flush();
      expect(run.lines[0]).toBe('2 pulled 4/1');
      expect(run.only('started', 'end')).toEqual([
        '2 started 5',
        '4 started 6',
        '4 started 7',
        '11 started 1',
        '12 end',
      ]);
    }));

  it('runs each task once and alone while it flickers between 0 and 1', () =>
    marbles(({ cold, flush }) => {
      const maxConcurrent = cold('a-z-a-a-z-a', { a: 1, z: 0 });
      const wakes = cold('        -w-w-w-w-w-w');
      const run = timeline(
        wakes.pipe(processTasks({ pull: backlog(numbers(5)), process: () => timer(1000), maxConcurrent })),
      );
      flush();
      expect(run.only('started')).toEqual(numbers(5).map((task) => `${task * 1000 + 1} started ${task}`));
    }));

  it('keeps what an open pull returns during a pause, and pulls nothing, not even a prefetch', () =>
    marbles(({ cold, flush }) => {
      const maxConcurrent = cold('b 49ms z 4949ms b', { b: 2, z: 0 });
      const pull = inTurn<unknown>(() => cold('100ms (t|)', { t: ['a', 'b'] }), none);
      const run = timeline(
        cold('w 200ms w').pipe(processTasks({ pull, process: instant, maxConcurrent, prefetch: 3 })),
      );
      flush();
      expect(run.lines).toEqual([
        ...['100 pulled 2/5', '5000 started a', '5000 completed a', '5000 started b', '5000 completed b'],
        ...['5000 pulled 0/5', '5000 idle'],
      ]);
    }));

  it.each([
    ['completes above 0, it stays', 'a-|', ['5 completed 5', '11 completed 6', '11 end']],
    ['completes at 0, it closes', 'az|', ['2 released 6', '5 completed 5', '5 end']],
    ['completes with no value, it closes', '--|', ['2 end']],
    ['errors, it closes and then errors', 'a-#', ['2 released 6', '5 completed 5', '5 end: error']],
  ])('when it %s', (_, limits, expected) =>
    marbles(({ cold, flush }) => {
      const maxConcurrent = cold(limits, { a: 1, z: 0 });
      const run = timeline(
        of(0).pipe(processTasks({ pull: backlog([5, 6]), process: lasting, maxConcurrent, prefetch: 1 })),
      );
      flush();
      expect(run.only('completed', 'released', 'end')).toEqual(expected);
    }),
  );

  it.each([NaN, -1, 1.5, undefined])('finishes its tasks and then errors at the value %s', (bad) =>
    marbles(({ flush }) => {
      const maxConcurrent = new Subject<any>();
      const run = timeline(of(0).pipe(processTasks({ pull: backlog([9, 9, 1]), process: lasting, maxConcurrent })));
      maxConcurrent.next(2);
      maxConcurrent.next(bad);
      flush();
      expect(run.only('completed', 'end')).toEqual(['9 completed 9', '9 completed 9', '9 end: TypeError']);
      expect(run.errors[0].message).toBe(
        `processTasks: a value of maxConcurrent must be an integer of at least 0, but is ${bad}`,
      );
    }),
  );

  it('is not idle during a pause while the source may have more', () =>
    marbles(({ cold, flush }) => {
      const maxConcurrent = cold('a-b-----a', { a: 2, b: 0 });
      const pull = inTurn<unknown>(
        () => [4, 4],
        () => [1],
        none,
      );
      const run = timeline(
        of(0).pipe(processTasks({ pull, process: lasting, maxConcurrent, minConcurrent: 1, prefetch: 1 })),
      );
      flush();
      expect(run.only('idle', 'end')).toEqual(['9 idle', '9 end']);
    }));
});
