import {
  BehaviorSubject,
  config as rxjs,
  defer,
  EMPTY,
  from,
  NEVER,
  of,
  range,
  Subject,
  take,
  tap,
  throwError,
  timer,
} from 'rxjs';
import { runSaga, SagaError, toExecutions, toOutputs } from 'rxjs-juggle';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { advance, hang, raise, useFakeClock } from '../../support/timeline.js';
import { lineOf, run, sagaOf, slow, step, trace } from './trace.js';

useFakeClock();
afterEach(() => void (rxjs.onUnhandledError = null));

const instant = sagaOf({ a: step() });
const tenMs = sagaOf({ a: slow(10) });

describe('options', () => {
  it.each([
    ['maxConcurrent', 0, 'an integer of at least 1, or an Observable, but is 0'],
    ['maxConcurrent', NaN, 'an integer of at least 1, or an Observable, but is NaN'],
    ['maxConcurrent', 1.5, 'an integer of at least 1, or an Observable, but is 1.5'],
    ['cancel', 'stop', 'an Observable, a promise or an AbortSignal, but is "stop"'],
    ['cancel', [1], 'an Observable, a promise or an AbortSignal, but is an array'],
    ['cancelWhen', 1, 'a function, but is 1'],
    ['executionId', 'id', 'a function, but is "id"'],
    ['afterUnsubscribe', null, 'a function, but is null'],
    ['scheduler', {}, 'an RxJS scheduler, but is an object'],
  ])('refuses a bad %s at once (%#)', (option, value, message) => {
    const error = new TypeError(`runSaga: ${option} must be ${message}`);
    expect(() => runSaga(instant, { [option]: value })).toThrow(error);
  });

  it('refuses what is no saga', () => {
    expect(() => runSaga({ name: 'a', version: 1 })).toThrow('runSaga: the saga must be a saga from defineSaga');
  });

  it('are copied', () => {
    const config = { executionId: () => 'first' };
    const operator = runSaga(instant, config);
    config.executionId = () => 'second';
    expect(trace(of(0).pipe(operator)).ending().executionId).toBe('first');
  });
});

describe('ids', () => {
  it('are unique across subscriptions by default', () => {
    const events = of(1, 1).pipe(runSaga(instant));
    const ids = [trace(events), trace(events)].flatMap(({ of }) => of('queued').map((event) => event.executionId));
    expect(new Set(ids).size).toBe(4);
    expect(ids[1]).toMatch(/^[0-9a-f]{32}-1$/);
  });

  it('have 32 hex digits, however small the random words are', () => {
    vi.spyOn(crypto, 'getRandomValues').mockImplementationOnce(() => Uint32Array.of(0, 1, 0xab, 0xffffffff));
    expect(trace(of(1).pipe(runSaga(instant))).ending().executionId).toBe('0000000000000001000000abffffffff-0');
  });

  it('may be made from the input and its index', () => {
    const { of: all } = trace(of('a', 'b').pipe(runSaga(instant, { executionId: (it, n) => `${it as string}${n}` })));
    expect(all('completed').map((event) => event.executionId)).toEqual(['a0', 'b1']);
  });

  it.each([
    [() => raise('no id'), 'no id'],
    [() => '', 'runSaga: the result of executionId must be a non-empty string, but is ""'],
    [() => 7, 'runSaga: the result of executionId must be a non-empty string, but is 7'],
  ])('that cannot be used fail that input alone (%#)', async (bad, message) => {
    const executionId: any = (input: number) => (input === 1 ? 'first' : bad());
    const { endings, ending } = trace(of(1, 2).pipe(runSaga(tenMs, { executionId })));
    await advance(10);
    expect(endings()).toEqual(['2 failed', '1 completed']);
    expect(ending()).toMatchObject({ error: { message }, executionId: expect.stringMatching(/-1$/) });
  });

  it('are free again from the moment of the ending', async () => {
    const [inputs, cancel] = [new Subject<number>(), new Subject<void>()];
    const { endings } = trace(
      inputs.pipe(runSaga(tenMs, { executionId: () => 'order', cancel })),
      ({ type, input }) => {
        if (type === 'completed') inputs.next(input + 1);
      },
    );
    inputs.next(1);
    await advance(25);
    cancel.next();
    await advance(10);
    expect(endings()).toEqual(['1 completed', '2 completed', '3 cancelled']);
  });

  it('are free again long after the ending', () => {
    const { endings } = trace(of(1, 2).pipe(runSaga(instant, { executionId: () => 'order' })));
    expect(endings()).toEqual(['1 completed', '2 completed']);
  });

  it('are taken while their execution is only queued', () => {
    const { of: all } = trace(of(1, 2).pipe(runSaga(instant, { executionId: () => 'order', maxConcurrent: NEVER })));
    const message = 'runSaga: an execution with the id "order" is already queued or running';
    expect(all('inputRefused')).toMatchObject([{ executionId: 'order', input: 2, error: { message } }]);
  });

  it('that are in use add no row to a view and change none, and are an error for toOutputs', async () => {
    const twice = of(1, 2).pipe(runSaga(tenMs, { executionId: () => 'order' }));
    const [rows, error] = [new Set<string>(), vi.fn()];
    twice.pipe(toExecutions()).subscribe(({ id, input, status }) => rows.add(`${id} ${input} ${status}`));
    twice.pipe(toOutputs()).subscribe({ error });
    await advance(10);
    expect([...rows]).toEqual(['order 1 pending', 'order 1 running', 'order 1 completed']);
    expect(error.mock.calls).toMatchObject([[{ name: 'ConflictError' }]]);
  });
});

describe('the order of the queue', () => {
  it('lets a partition go on after one of its executions has failed, or was cancelled while it queued', async () => {
    const saga = sagaOf({ a: { execute: ({ input }) => timer(10).pipe(tap(() => input === 1 && raise('no'))) } });
    const cancelWhen = (input: number) => (input === 2 ? timer(5) : undefined);
    const options = { maxConcurrent: 3, partitionBy: () => 'same', cancelWhen };
    const { endings } = trace(of(1, 2, 3).pipe(runSaga(saga, options)));
    await advance(19);
    expect(endings()).toEqual(['2 cancelled', '1 failed']);
    await advance(1);
    expect(endings()).toContain('3 completed');
  });

  it.each([() => raise('no rank'), () => throwError(() => new Error('no rank'))])(
    'fails only the input whose priority fails (%#)',
    async (bad) => {
      const priority = (input: number) => (input === 1 ? bad() : 0);
      const { endings, ending, of: all } = trace(of(1, 2).pipe(runSaga(tenMs, { priority })));
      await advance(10);
      expect([endings(), ending().error.message]).toEqual([['1 failed', '2 completed'], 'no rank']);
      expect(all('stepStarted')).toHaveLength(1);
    },
  );
});

describe('maxConcurrent', () => {
  it('may be Infinity', () => {
    expect(trace(range(0, 50).pipe(runSaga(tenMs, { maxConcurrent: Infinity }))).of('started')).toHaveLength(50);
  });

  it('closes, and then errors, at a bad live value', async () => {
    const maxConcurrent = new BehaviorSubject(1);
    const { endings, timed } = trace(of(1, 2).pipe(runSaga(tenMs, { maxConcurrent })));
    maxConcurrent.next(NaN);
    await advance(10);
    expect([endings(), timed.at(-1)]).toEqual([['2 cancelled', '1 completed'], '10 end: TypeError']);
  });

  it('may be paused from inside next', async () => {
    const maxConcurrent = new BehaviorSubject(1);
    const { endings } = trace(of(1, 2).pipe(runSaga(tenMs, { maxConcurrent })), ({ type }) => {
      if (type === 'completed') maxConcurrent.next(0);
    });
    await advance(100);
    expect(endings()).toEqual(['1 completed']);
  });

  it('names the operator in the error for a bad live value', () => {
    const error = vi.fn();
    NEVER.pipe(runSaga(instant, { maxConcurrent: of(-1) })).subscribe({ error });
    expect(error).toHaveBeenCalledWith(
      new TypeError('runSaga: a value of maxConcurrent must be an integer of at least 0, but is -1'),
    );
  });
});

describe('the source', () => {
  it('may be empty, or fail at once', () => {
    expect(trace(EMPTY.pipe(runSaga(instant))).lines).toEqual(['end']);
    expect(trace(throwError(() => undefined).pipe(runSaga(instant))).lines).toEqual(['end: undefined']);
  });

  it('has its error passed on, if that was the first, and can still be cancelled', async () => {
    const [inputs, cancel] = [new Subject<number>(), new Subject<void>()];
    const { lines } = trace(inputs.pipe(runSaga(tenMs, { cancel })));
    inputs.next(1);
    inputs.error(new Error('first'));
    cancel.error(new Error('second'));
    await advance(11);
    expect(lines.slice(-2)).toEqual(['cancelled', 'end: first']);
  });

  it('is stopped, though synchronous, when the subscriber has had enough', () => {
    const seen = vi.fn();
    trace(range(0, 1000).pipe(tap(seen), runSaga(instant), take(1)));
    expect(seen).toHaveBeenCalledTimes(1);
  });

  it('may be fed from inside next, and events never nest', () => {
    const inputs = new Subject<number>();
    const order: string[] = [];
    trace(inputs.pipe(runSaga(instant, { maxConcurrent: 9 })), ({ type, input }) => {
      if (type === 'stepStarted' && input < 2) inputs.next(input + 1);
      if (type === 'stepStarted' || type === 'queued') order.push(`${type} ${input}`);
    });
    inputs.next(1);
    expect(order).toEqual(['queued 1', 'stepStarted 1', 'queued 2', 'stepStarted 2']);
  });
});

describe('cancel', () => {
  it('as a promise spares later inputs, and as a signal does not', async () => {
    const [inputs, controller] = [new Subject<number>(), new AbortController()];
    const traces = [Promise.resolve(), controller.signal].map((cancel) =>
      trace(inputs.pipe(runSaga(tenMs, { cancel }))),
    );
    inputs.next(1);
    controller.abort();
    await advance(20);
    inputs.next(2);
    await advance(20);
    expect(traces.map(({ endings }) => endings())).toEqual([
      ['1 cancelled', '2 completed'],
      ['1 cancelled', '2 cancelled'],
    ]);
  });

  it('ends a queued execution without starting it', () => {
    expect(run({ a: step() }, { cancel: AbortSignal.abort() }).lines).toEqual([
      'queued',
      'cancelRequested',
      'cancelled',
      'end',
    ]);
  });
});

describe.each(['cancel', 'unsubscribe'])('to %s from inside next', (how) => {
  const undo = (...steps: string[]) =>
    steps.flatMap((it) => [`compensationStarted ${it}`, `compensationCompleted ${it}`]);
  const steps = {
    a: step({ execute: ({ progress, attempt }: any) => (attempt > 1 ? 1 : [progress(0.5), raise('flaky')]), retry: 1 }),
    skipped: step({ when: () => false }),
    b: step(),
    mail: step({ irreversible: true }),
  };

  it.each([
    ['queued', ['cancelRequested', 'cancelled']],
    ['started', ['cancelRequested', 'cancelled']],
    ['stepStarted a', ['cancelRequested', 'stepProgress a', 'stepFailed a: flaky', ...undo('a'), 'cancelled']],
    ['stepRetrying a: flaky', ['cancelRequested', 'stepFailed a: flaky', ...undo('a'), 'cancelled']],
    ['stepCompleted a', ['cancelRequested', ...undo('a'), 'cancelled']],
    ['stepSkipped skipped', ['cancelRequested', ...undo('a'), 'cancelled']],
    ['stepCompleted b', ['cancelRequested', ...undo('b', 'a'), 'cancelled']],
    ['stepStarted mail', ['stepCompleted mail', 'completed']],
    ['completed', []],
  ])('at "%s" takes effect at once', (line, following) => {
    const cancel = new Subject<void>();
    const all: string[] = [];
    run(steps, { cancel, afterUnsubscribe: (event: any) => all.push(lineOf(event)) }, (event, unsubscribe) => {
      all.push(lineOf(event));
      if (lineOf(event) === line) (how === 'cancel' ? () => cancel.next() : unsubscribe)();
    });
    expect(all.slice(all.lastIndexOf(line) + 1)).toEqual(following);
    expect(all).toContain(line);
  });
});

describe('a callback that cancels its own execution', () => {
  it.each([
    ['when', []],
    ['execute', ['a']],
    ['onComplete', ['a']],
  ])('from %s rolls back', (callback, undone) => {
    const cancel = new Subject<void>();
    const a = step({ [callback]: () => (cancel.next(), true), interruptible: true });
    const { ending, stepsOf } = run({ a, b: step() }, { cancel });
    expect([ending().type, stepsOf('stepStarted'), stepsOf('compensationCompleted')]).toEqual([
      'cancelled',
      undone,
      undone,
    ]);
  });
});

describe('unsubscribing', () => {
  it('cancels queued executions too, and starts none', async () => {
    const late: string[] = [];
    const afterUnsubscribe = (event: any) => late.push(`${event.input} ${event.type}`);
    trace(of(1, 2).pipe(runSaga(tenMs, { afterUnsubscribe }))).unsubscribe();
    await advance(11);
    expect(late.filter((line) => line.startsWith('2'))).toEqual(['2 cancelRequested', '2 cancelled']);
    expect(late.at(-1)).toBe('1 cancelled');
  });

  it.each([
    ['reports a stuck rollback', () => raise('undo'), undefined, [expect.any(SagaError)]],
    ['reports nothing of a clean one', () => {}, undefined, []],
    ['leaves a stuck one to afterUnsubscribe', () => raise('undo'), () => {}, []],
  ])('%s', async (_, compensate, afterUnsubscribe, expected) => {
    const unhandled: unknown[] = [];
    rxjs.onUnhandledError = (error) => unhandled.push(error);
    run({ a: slow(10, 0, { compensate }) }, { afterUnsubscribe }).unsubscribe();
    await advance(20);
    expect(unhandled).toEqual(expected);
  });

  it('rolls back even if afterUnsubscribe throws', async () => {
    const [compensate, unhandled] = [vi.fn(), vi.fn()];
    rxjs.onUnhandledError = unhandled;
    run({ a: slow(10, 0, { compensate }) }, { afterUnsubscribe: () => raise('oops') }).unsubscribe();
    await advance(20);
    expect(compensate).toHaveBeenCalledTimes(1);
    expect(unhandled).toHaveBeenCalledWith(new Error('oops'));
  });
});

describe('cancelWhen', () => {
  it('cancels one execution, running or queued, and is given its input and id', async () => {
    const cancelWhen = vi.fn((input: unknown) => (input === 3 ? undefined : timer(5)));
    const { endings } = trace(of(1, 2, 3).pipe(runSaga(tenMs, { cancelWhen, executionId: (_, n) => `id${n}` })));
    await advance(30);
    expect(endings()).toEqual(['2 cancelled', '1 cancelled', '3 completed']);
    expect(cancelWhen).toHaveBeenLastCalledWith(3, 'id2');
  });

  it.each([
    ['has fired', () => of(1), 'cancelled'],
    ['is an aborted signal', () => AbortSignal.abort(), 'cancelled'],
    ['is a promise', async () => {}, 'cancelled'],
    ['errors', () => throwError(() => 1), 'cancelled'],
    ['rejects', () => Promise.reject(new Error()), 'cancelled'],
    ['is empty', () => EMPTY, 'completed'],
    ['throws', () => raise('boom'), 'failed'],
    ['is nonsense', () => 'soon', 'failed'],
  ])('copes with a trigger that %s', async (_, cancelWhen: any, type) => {
    const { endings, lines } = trace(of(1, 2).pipe(runSaga(tenMs, { cancelWhen })));
    await advance(30);
    expect([endings().sort(), lines.at(-1)]).toEqual([[`1 ${type}`, `2 ${type}`], 'end']);
  });

  it('starts a cold trigger anew for each execution, and leaves it at the ending', async () => {
    const [subscribe, unsubscribe] = [vi.fn(), vi.fn()];
    const cold = defer(() => NEVER).pipe(tap({ subscribe, unsubscribe }));
    trace(of(1, 2).pipe(runSaga(tenMs, { cancelWhen: () => cold })));
    await advance(10);
    expect([subscribe.mock.calls.length, unsubscribe.mock.calls.length]).toEqual([2, 1]);
  });

  it('subscribes once to a shared Subject, starts none of those that it cancels, and listens again later', async () => {
    const [inputs, shared] = [new Subject<number>(), new Subject<void>()];
    const saga = sagaOf({ a: { execute: () => timer(10), interruptible: true } });
    const { endings, of: all } = trace(inputs.pipe(runSaga(saga, { cancelWhen: () => shared })), ({ type, input }) => {
      if (type === 'cancelled' && input === 1) inputs.next(4);
    });
    for (const input of [1, 2, 3]) inputs.next(input);
    expect(shared.observers).toHaveLength(1);
    shared.next();
    expect(all('started').map(({ input }) => input)).toEqual([1, 4]);
    inputs.next(5);
    expect(shared.observers).toHaveLength(1);
    await advance(10);
    shared.next();
    expect(endings()).toEqual(['1 cancelled', '2 cancelled', '3 cancelled', '4 completed', '5 cancelled']);
    inputs.next(6);
    await advance(10);
    expect(shared.observed).toBe(false);
  });

  it('waits once for a promise that executions share in turn, since a promise cannot be left', () => {
    const shutdown = hang();
    const then = vi.spyOn(shutdown, 'then');
    const { endings } = trace(from([1, 2, 3]).pipe(runSaga(instant, { cancelWhen: () => shutdown })));
    expect([endings().length, then.mock.calls.length]).toEqual([3, 1]);
  });

  it('is named in the error when it gives no trigger', () => {
    expect(run({ a: step() }, { cancelWhen: () => 'soon' }).ending().error.message).toBe(
      'runSaga: the result of cancelWhen must be an Observable, a promise or an AbortSignal, but is "soon"',
    );
  });
});
