import { concat, EMPTY, NEVER, Observable, of, Subject, throwError, TimeoutError, timer } from 'rxjs';
import { AbandonedError, processTasks, type ProcessTasksConfig, type TaskContext } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import {
  advance,
  afterAbort,
  backlog,
  hang,
  inTurn,
  raise,
  rejectAfter,
  resolveAfter,
  timeline,
  useFakeClock,
} from '../../support/timeline.js';

/** Attempts `work` as the task `a`, and any others that `config` pulls. */
function attempt(work: (context: TaskContext) => unknown, config: Partial<ProcessTasksConfig<string>> = {}) {
  const process = (_task: string, context: TaskContext) => work(context);
  const run = timeline(of(0).pipe(processTasks({ pull: backlog('a'), process, maxConcurrent: 1, ...config })));
  return {
    ...run,
    endings: () => run.only('completed', 'failed', 'released'),
    results: () => run.events.flatMap((event) => (event.type === 'taskCompleted' ? [event.result] : [])),
  };
}

const badTeardown = () => raise('teardown');

useFakeClock();

describe('work', () => {
  it.each([[['x', 'y']], ['text'], [0], [null], [undefined], [new Set([1])], [{ then: 1, subscribe: 2 }]])(
    'takes %j as the result',
    (value) => expect(attempt(() => value).results()).toEqual([value]),
  );

  it('waits for an Observable to complete, and takes its last value', () =>
    marbles(({ cold, flush }) => {
      const run = attempt(() => cold('-x-y-|'));
      flush();
      expect(run.endings()).toEqual(['5 completed a']);
      expect(run.results()).toEqual(['y']);
    }));

  it('takes undefined from an empty Observable', () => expect(attempt(() => EMPTY).results()).toEqual([undefined]));

  it.each([
    ['a throw', () => raise('no')],
    [
      'an error after a value',
      () =>
        concat(
          of(1),
          throwError(() => new Error('no')),
        ),
    ],
    ['a `then` that throws when read', () => Object.defineProperty({}, 'then', { get: () => raise('no') })],
    ['a `subscribe` that throws', () => ({ lift() {}, subscribe: () => raise('no') })],
  ])('fails on %s, and goes on to the next task', (_, work) => {
    const run = attempt(
      inTurn<unknown>(work, () => 1),
      { pull: backlog('ab') },
    );
    expect(run.only('failed', 'completed', 'end').map((line) => line.replace(/^\d+ /, ''))).toEqual([
      'failed a: no',
      'completed b',
      'end',
    ]);
  });

  it('takes as a result what throws when it is probed for being an Observable', () => {
    const run = attempt(() => expect(1).toBe(1));
    expect(run.endings().map((line) => line.replace(/^\d+ /, ''))).toEqual(['completed a']);
  });

  it('keeps the result of work that ends at once, and whose teardown throws', () =>
    marbles(() => {
      const work = new Observable((subscriber) => {
        subscriber.complete();
        return badTeardown;
      });
      expect(attempt(() => work).only('completed', 'end')).toEqual(['0 completed a', '0 end']);
    }));

  describe('that is a promise', () => {
    it.each([
      ['its value', () => resolveAfter(5, 'x'), '5 completed a', ['x']],
      ['its rejection', () => rejectAfter(5, 'no'), '5 failed a: no', []],
      ['the Observable that it gives', () => resolveAfter(5, timer(3)), '8 completed a', [0]],
      ['a thenable', () => ({ then: (resolve: () => void) => setTimeout(resolve, 5, 'x') }), '5 completed a', ['x']],
      ['a rejection with nothing', () => Promise.reject(), '0 failed a: undefined', []],
    ])('waits for %s', async (_, work, ending, results) => {
      const run = attempt(work);
      await advance(10);
      expect(run.endings()).toEqual([ending]);
      expect(run.results()).toEqual(results);
    });
  });
});

describe('the context', () => {
  it('gives each attempt its number and its own signal, also when spread', () => {
    const contexts: TaskContext[] = [];
    attempt((context) => (contexts.push({ ...context }), raise('no')), { retry: 2 });
    expect(contexts.map((context) => context.attempt)).toEqual([1, 2, 3]);
    expect(new Set(contexts.map(({ signal }) => signal)).size).toBe(3);
    expect(contexts.every(({ signal }) => signal instanceof AbortSignal && !signal.aborted)).toBe(true);
  });

  it('makes no signal until it is read, and then always gives the same', () => {
    const signalReads = vi.spyOn(AbortController.prototype, 'signal', 'get');
    const [context] = attempt((context) => context).results() as TaskContext[];
    expect(signalReads).not.toHaveBeenCalled();
    signalReads.mockRestore();
    expect(context!.signal).toBe(context!.signal);
  });

  it('gives an aborted signal to one who first reads it after the abort', () =>
    marbles(({ flush }) => {
      let kept!: TaskContext;
      attempt((context) => ((kept = context), NEVER), { timeout: 5 });
      flush();
      expect(kept.signal.reason).toBeInstanceOf(TimeoutError);
    }));

  it('has a signal that stays quiet if the subscriber leaves just after the work has succeeded', async () => {
    const work = resolveAfter(5);
    let signal!: AbortSignal;
    const run = attempt((context) => ((signal = context.signal), work));
    void work.then(() => run.subscription.unsubscribe());
    await advance(5);
    expect([run.subscription.closed, signal.aborted]).toEqual([true, false]);
  });

  it('takes a signal that is assigned to it, as a wrapper does that adds a reason to abort', () => {
    const { signal } = new AbortController();
    const [context] = attempt((context) => Object.assign(context, { signal })).results() as TaskContext[];
    expect(context!.signal).toBe(signal);
    expect({ ...context }.signal).toBe(signal);
  });

  it.each<[string, (context: TaskContext) => unknown]>([
    ['its descriptor', (context) => Object.getOwnPropertyDescriptor(context, 'signal')!.value],
    ['a frozen context', (context) => Object.freeze(context).signal],
  ])('shows the signal itself in %s', (_, read) => {
    const [same] = attempt((context) => read(context) === context.signal).results();
    expect(same).toBe(true);
  });

  it('gives undefined for a field that only the context of a step has', () => {
    expect(attempt((context) => Reflect.get(context, 'outputs')).results()).toEqual([undefined]);
  });
});

describe('timeout', () => {
  it('covers the whole attempt, however often it emits, and unsubscribes', () =>
    marbles(({ cold, expectSubscriptions, flush }) => {
      const work = cold('-x-x-x-x-|');
      expectSubscriptions(work.subscriptions).toBe('^----!');
      const run = attempt(() => work, { timeout: 5 });
      flush();
      expect(run.endings()).toEqual(['5 failed a: TimeoutError']);
      expect(run.errors[0]).toBeInstanceOf(TimeoutError);
    }));

  it('starts afresh for each retry', () =>
    marbles(({ cold, expectSubscriptions }) => {
      const work = cold('-');
      attempt(() => work, { timeout: 3, retry: { count: 1, delay: 2 } });
      expectSubscriptions(work.subscriptions).toBe(['^--!', '-----^--!']);
    }));

  it.each([
    ['completes when aborted', (s: any, signal: AbortSignal) => signal.addEventListener('abort', () => s.complete())],
    ['errors when aborted', (s: any, signal: AbortSignal) => signal.addEventListener('abort', () => s.error('own'))],
    ['has a teardown that throws', () => badTeardown],
  ])('is the error of an Observable that %s', (_, subscribe) =>
    marbles(({ flush }) => {
      const run = attempt(({ signal }) => new Observable((subscriber) => subscribe(subscriber, signal)), {
        timeout: 5,
      });
      flush();
      expect(run.only('failed', 'completed', 'end')).toEqual(['5 failed a: TimeoutError', '5 end']);
    }),
  );

  describe('of a promise', () => {
    it.each([
      ['succeeds', () => resolveAfter(30, 'x')],
      ['rejects', () => rejectAfter(30, 'own')],
      ['gives an Observable', () => resolveAfter(30, NEVER)],
    ])('keeps the slot until it %s, and is still the error', async (_, work) => {
      const run = attempt(
        inTurn<unknown>(work, () => 1),
        { pull: backlog('ab'), timeout: 10 },
      );
      await advance(50);
      expect(run.endings()).toEqual(['30 failed a: TimeoutError', '30 completed b']);
    });

    it('fires the signal, and retries only once the promise has settled', async () => {
      const run = attempt(
        inTurn<unknown>(
          ({ signal }) => afterAbort(signal, 7),
          () => 1,
        ),
        { timeout: 10, retry: 1 },
      );
      await advance(50);
      expect(run.endings()).toEqual(['17 completed a']);
    });

    it.each([
      [20, 30],
      [undefined, 10_010],
    ])('abandons it after an abortGrace of %s: the slot is free, and there is no retry', async (abortGrace, at) => {
      const work = inTurn<unknown>(
        () => resolveAfter(15_000),
        () => 1,
      );
      const run = attempt(work, { pull: backlog('ab'), timeout: 10, retry: 3, abortGrace });
      await advance(20_000);
      expect(run.endings()).toEqual([`${at} failed a: TimeoutError`, `${at} completed b`]);
    });

    it.each([31_536_000_000, 2 ** 31, Infinity])('does not fire early when it is %d', async (timeout) => {
      const run = attempt(() => resolveAfter(50), { timeout });
      await advance(100);
      expect(run.endings()).toEqual(['50 completed a']);
      expect(vi.getTimerCount()).toBe(0);
    });

    it('fires on time when it is longer than a host timer', async () => {
      const run = attempt(() => NEVER, { timeout: 5e9 });
      await advance(6e9);
      expect(run.endings()).toEqual(['5000000000 failed a: TimeoutError']);
    });

    it('is not given a longer grace by a later abort', async () => {
      const run = attempt(hang, { timeout: 10, abortGrace: 20, close: timer(15), closeTimeout: 5 });
      await advance(50);
      expect(run.endings()).toEqual(['30 failed a: TimeoutError']);
    });

    it('does not fire once the attempt has been aborted', async () => {
      const run = attempt(hang, { timeout: 10, abortGrace: 20, close: timer(1), closeTimeout: 4 });
      await advance(50);
      expect(run.endings()).toEqual(['25 failed a: AbandonedError']);
      expect(run.errors[0]).toBeInstanceOf(AbandonedError);
      expect(run.errors[0]).toMatchObject({
        message: expect.stringContaining('abortGrace'),
        cause: { name: 'AbortError' },
      });
    });

    it('leaves no grace timer behind when the subscriber leaves', async () => {
      const run = attempt(hang, { timeout: 10 });
      await advance(20);
      run.subscription.unsubscribe();
      expect(vi.getTimerCount()).toBe(0);
    });
  });

  it('leaves no timer behind when an Observable ends itself at the signal', async () => {
    const work = ({ signal }: TaskContext) => new Observable((s) => signal.addEventListener('abort', () => s.error(0)));
    const run = attempt(work, { timeout: 5 });
    await advance(6);
    expect([run.endings(), vi.getTimerCount()]).toEqual([['5 failed a: TimeoutError'], 0]);
  });

  it('gives a promise all of its abortGrace, however short', async () => {
    const run = attempt(hang, { timeout: 5, abortGrace: 1 });
    await advance(9);
    expect(run.endings()).toEqual(['6 failed a: TimeoutError']);
  });
});

describe('retry', () => {
  it.each([
    [undefined, 1],
    [0, 1],
    [3, 4],
    [{ count: 0 }, 1],
    [{ count: 2 }, 3],
  ])('of %j makes %d attempts, and fails with the last error', (retry, attempts) =>
    marbles(() => {
      const run = attempt((context) => raise(`attempt ${context.attempt}`), { retry });
      expect(run.only('started', 'failed')).toEqual(['0 started a', `0 failed a: attempt ${attempts}`]);
    }),
  );

  it('has no limit without a count, and needs no more stack', () =>
    marbles(() => {
      const run = attempt((context) => (context.attempt < 20_000 ? throwError(() => 0) : context.attempt), {
        retry: {},
      });
      expect(run.results()).toEqual([20_000]);
    }));

  it('waits for a delay in milliseconds, and keeps the slot meanwhile', () =>
    marbles(({ cold, expectSubscriptions, flush }) => {
      const work = cold('-#');
      expectSubscriptions(work.subscriptions).toBe(['^!', '----^!', '--------^!']);
      const run = attempt(
        inTurn<unknown>(
          () => work,
          () => work,
          () => work,
          () => 1,
        ),
        {
          pull: backlog('ab'),
          retry: { count: 2, delay: 3 },
        },
      );
      flush();
      expect(run.endings()).toEqual(['9 failed a: error', '9 completed b']);
    }));

  it('gives a delay function the error and the count, and goes on at its first value', () =>
    marbles(({ cold, expectSubscriptions, flush }) => {
      const pause = cold('--x-x');
      const delay = vi.fn((_error: unknown, _count: number) => pause);
      expectSubscriptions(pause.subscriptions).toBe(['^-!', '--^-!']);
      attempt((context) => throwError(() => `error ${context.attempt}`), { retry: { count: 2, delay } });
      flush();
      expect(delay.mock.calls).toEqual([
        ['error 1', 1],
        ['error 2', 2],
      ]);
    }));

  it.each([
    ['throws', () => raise('delay'), 0],
    ['errors', () => throwError(() => new Error('delay')), 0],
    ['completes empty', () => EMPTY, 0],
    ['gives nonsense', () => true as never, 0],
    ['errors later', () => new Observable((s) => timer(4).subscribe(() => s.error('delay'))), 4],
  ])("ends with the attempt's error when the delay %s", (_, delay, at) =>
    marbles(({ flush }) => {
      const work = vi.fn(() => raise('own'));
      const run = attempt(work, { retry: { delay } });
      flush();
      expect(run.endings()).toEqual([`${at} failed a: own`]);
      expect(work).toHaveBeenCalledOnce();
    }),
  );

  it('makes no further attempt when the delay function itself closes the stream', () =>
    marbles(() => {
      const close = new Subject<void>();
      const work = vi.fn(() => raise('own'));
      const run = attempt(work, { close, retry: { delay: () => (close.next(), of(0)) } });
      expect(run.only('failed', 'end')).toEqual(['0 failed a: own', '0 end']);
      expect(work).toHaveBeenCalledOnce();
    }));

  it('fails once when the delay function closes the stream and then refuses', () => {
    const close = new Subject<void>();
    const work = inTurn<unknown>(hang, () => raise('own'));
    const retry = { delay: () => (close.next(), EMPTY) };
    const run = attempt(work, { pull: backlog('ab'), maxConcurrent: 2, close, retry });
    expect(run.endings()).toEqual(['0 failed b: own']);
  });
});
