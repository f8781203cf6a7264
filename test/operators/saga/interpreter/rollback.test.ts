import { concat, of, Subject, throwError, timer } from 'rxjs';
import { AbandonedError, CancelledError, runSaga } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { advance, hang, raise, rejectAfter, resolveAfter, useFakeClock } from '../../../support/timeline.js';
import { after, failAfter, run, sagaOf, slow, step, trace } from '../trace.js';

useFakeClock();

const boom = () => raise('boom');
const messagesOf = ({ errors }: AggregateError) => errors.map(({ message }) => message);

/** Steps whose compensations note their step and output. */
function noting() {
  const undone: string[] = [];
  const compensate = ({ executeKey, output }: any) => undone.push(`${executeKey.split('/')[1]}=${output}`);
  return { undone, noted: (execute: (context: any) => unknown, more = {}) => ({ execute, compensate, ...more }) };
}

describe('a rollback', () => {
  it('begins with the step that failed half way, which has the error and no output', () => {
    const resources = new Set<string>();
    const contexts: any[] = [];
    const creating = (names: string[]) => ({
      execute: () => names.map((name) => (name === 'b3' ? boom() : resources.add(name).size)),
      compensate: (context: any) => [contexts.push({ ...context }), names.map((name) => resources.delete(name))],
    });
    const steps = { a: creating(['a1']), b: creating(['b1', 'b2', 'b3', 'b4']), c: creating(['c1']) };
    const { ending } = run(steps, { executionId: () => 'id' });

    const [keys] = /^id\/[\w-]+/.exec(contexts[0].executeKey)!;
    const shared = { error: new Error('boom'), input: 'i', attempt: 1 };
    expect(contexts).toMatchObject([
      {
        ...shared,
        output: undefined,
        outputs: { a: [1] },
        executeKey: `${keys}/b`,
        idempotencyKey: `${keys}/b/compensate`,
      },
      { ...shared, output: [1], executeKey: `${keys}/a`, idempotencyKey: `${keys}/a/compensate` },
    ]);
    expect([ending().type, resources.size]).toEqual(['failed', 0]);
  });

  it('says nothing of steps that have no compensation', () => {
    const { stepsOf } = run({ a: step(), b: { execute() {} }, c: step(), d: { execute: boom } });
    expect(stepsOf('compensationStarted')).toEqual(['c', 'a']);
  });

  it('that gets stuck leaves the other executions alone', async () => {
    const saga = sagaOf({
      a: slow(1),
      b: slow(1, 1, { compensate: () => raise('undo') }),
      c: step({ execute: ({ input }: any) => input === 2 && boom() }),
    });
    const { endings, of: all, lines } = trace(of(1, 2, 3).pipe(runSaga(saga, { maxConcurrent: 3 })));
    await advance(3);
    expect(endings()).toEqual(['1 completed', '3 completed', '2 stuck']);
    expect(messagesOf(all('stuck')[0].error)).toEqual(['boom', 'undo']);
    expect(lines.at(-1)).toBe('end');
  });

  it('goes on past a compensation that fails every attempt', async () => {
    const calls: string[] = [];
    const compensate = async ({ executeKey, attempt }: any) => {
      calls.push(`${executeKey.at(-1)}#${attempt}`);
      if (executeKey.endsWith('c')) raise(`undo ${attempt}`);
    };
    const plain = step({ compensate, compensateConfig: { retry: 1 } });
    const { ending, of } = run({ a: plain, b: plain, c: plain, d: plain, e: { ...plain, execute: boom } });
    await advance(0);
    expect(calls).toEqual(['e#1', 'd#1', 'c#1', 'c#2', 'b#1', 'a#1']);
    expect(of('compensationFailed')).toMatchObject([{ step: 'c', attempts: 2, error: new Error('undo 2') }]);
    expect(of('stepRetrying')).toEqual([]);
    expect(ending()).toMatchObject({ type: 'stuck', reason: 'compensationFailed' });
    expect(ending().error).toMatchObject({ message: 'A compensation failed: "c"', cause: new Error('boom') });
  });

  it('waits for an Observable compensation to complete, not just to emit', async () => {
    const b = step({ compensate: () => concat(after(100), after(200)) });
    const { timed } = run({ a: step(), b, c: step(), d: step({ execute: boom }) });
    await advance(300);
    expect(timed.filter((line) => line.includes('compensationStarted'))).toEqual([
      '0 compensationStarted d',
      '0 compensationStarted c',
      '0 compensationStarted b',
      '300 compensationStarted a',
    ]);
  });

  it('waits for a timed-out step to settle, and undoes it once', async () => {
    let balance = 100;
    const execute = () => ((balance -= 10), rejectAfter(2000, 'late'));
    const { timed } = run({ a: { execute, compensate: () => (balance += 10), timeout: 1000 } });
    await advance(20_000);
    expect(timed.slice(3, -1)).toEqual([
      '2000 stepFailed a: TimeoutError',
      '2000 compensationStarted a',
      '2000 compensationCompleted a',
      '2000 failed: TimeoutError',
    ]);
    expect(balance).toBe(100);
  });

  it('gives a compensation the latest output, though it came after the timeout', async () => {
    const { undone, noted } = noting();
    const execute = ({ attempt }: any) => (attempt < 3 ? resolveAfter(20, attempt) : boom());
    const { ending } = run({ a: noted(execute, { timeout: 10, retry: 2 }) });
    await advance(40);
    expect([ending().type, undone]).toEqual(['failed', ['a=2']]);
  });

  it("does not take a hook's late result for an output", async () => {
    const { undone, noted } = noting();
    const late = () => resolveAfter(20, 'hook');
    run({ a: noted(() => 'A', { beforeExecute: late, timeout: 10 }) });
    run({ b: noted(() => 'B', { onComplete: late, timeout: 10 }) });
    await advance(20);
    expect(undone).toEqual(['a=undefined', 'b=B']);
  });

  it('gives an abandoned step an output that comes before its turn, and ignores one that comes after the end', async () => {
    const { undone, noted } = noting();
    const abandoned = (ms: number) => noted(() => resolveAfter(ms, ms), { timeout: 1, abortGrace: 1 });
    const { lines } = run({ group: { a: abandoned(5), b: abandoned(50), c: slow(10) } });
    await advance(50);
    expect(undone).toEqual(['b=undefined', 'a=5']);
    expect(lines.slice(-2)).toEqual(['stuck: abandoned', 'end']);
  });

  it('goes on past an abandoned compensation, which outranks a failed one', async () => {
    const b = step({ compensate: hang, compensateConfig: { timeout: 5, abortGrace: 5, retry: 3 } });
    const { ending, of } = run({ a: step(), b, c: { execute: boom, compensate: () => raise('undo') } });
    await advance(10);
    expect(of('compensationFailed').map(({ step, abandoned }) => [step, abandoned])).toEqual([
      ['c', undefined],
      ['b', true],
    ]);
    expect(of('compensationCompleted')).toMatchObject([{ step: 'a', at: 10, attempts: 1 }]);
    expect(ending().reason).toBe('abandoned');
    expect(messagesOf(ending().error)).toEqual(['boom', 'undo', 'Timeout has occurred']);
  });

  it("tells of a compensation's retry", () => {
    const { lines } = run({ a: { execute: boom, compensate: boom, compensateConfig: { retry: 1 } } });
    expect(lines.filter((line) => line.startsWith('compensation'))).toEqual([
      'compensationStarted a',
      'compensationRetrying a: boom',
      'compensationFailed a: boom',
    ]);
  });
});

describe('a parallel group', () => {
  it('is undone in reverse order of settling, though its members share one object', async () => {
    const { undone, noted } = noting();
    const shared = noted(({ idempotencyKey }) => (idempotencyKey.endsWith('a') ? after(10, 1) : after(20, 2)));
    run({ group: { c: noted(() => failAfter(30)), b: shared, a: shared } });
    await advance(30);
    expect(undone).toEqual(['c=undefined', 'b=2', 'a=1']);
  });

  it('settles before a cancel rolls it back', async () => {
    const { undone, noted } = noting();
    const member = (ms: number) => noted(() => resolveAfter(ms, ms));
    const { timed } = run({ group: { a: member(100), b: member(10), c: member(20) } }, { cancel: timer(50) });
    await advance(100);
    expect(undone).toEqual(['a=100', 'c=20', 'b=10']);
    expect(timed).toContain('100 compensationStarted a');
    expect(timed.at(-2)).toBe('100 cancelled');
  });

  it('starts as one, even if its first member throws at once', () => {
    const { stepsOf } = run({ group: { a: step({ execute: boom }), b: step({ interruptible: true }) } });
    expect([stepsOf('stepCompleted'), stepsOf('compensationStarted')]).toEqual([['b'], ['b', 'a']]);
  });

  it('fails with its first error, and tells interrupted members why', async () => {
    const c = slow(9, 1, { interruptible: true, compensate: vi.fn() });
    const { ending, of } = run({
      group: { a: { execute: () => failAfter(2, 'second') }, b: { execute: () => failAfter(1, 'first') }, c },
    });
    await advance(2);
    expect(of('stepFailed')[1].error).toEqual(new CancelledError('Stopped because step "b" failed'));
    expect(of('cancelRequested')).toEqual([]);
    expect(ending().error.message).toBe('first');
    expect((c.compensate as any).mock.calls[0][0].error).toBe(ending().error);
  });

  it("lists its members' own errors when stuck, and not that they were stopped", async () => {
    const { ending } = run({
      recovered: { execute: ({ attempt }: any) => attempt === 1 && raise('flaky'), retry: 1 },
      group: {
        a: { execute: () => failAfter(1, 'first'), compensate: () => raise('undo') },
        b: { execute: () => failAfter(2, 'second') },
        c: slow(9, 1, { interruptible: true }),
      },
    });
    await advance(9);
    expect(messagesOf(ending().error)).toEqual(['first', 'second', 'undo']);
  });

  it('names each step that was not undone, and lists a failure that is null', () => {
    const rejecting = step({ execute: () => throwError(() => null), compensate: boom });
    const { error } = run({ group: { a: step({ execute: boom, compensate: boom }), b: rejecting } }).ending();
    expect(error.message).toBe('A compensation failed: "b", "a"');
    expect(error.errors[1]).toBeNull();
  });
});

describe('an irreversible step', () => {
  const mail = (more = {}) => step({ irreversible: true, ...more });

  it.each([
    ['it', { b: mail({ execute: boom }) }],
    ['a later step', { mail: mail(), b: step({ execute: boom }) }],
    ['a later when', { mail: mail(), b: step({ when: boom }) }],
  ])('leaves the execution stuck, and nothing undone, if %s fails', (_, steps) => {
    const { ending, stepsOf } = run({ a: step(), ...steps, z: step() });
    expect(ending().reason).toBe('irreversible');
    expect(ending().error.message).toBe('A step failed when the execution could no longer roll back: "b"');
    expect(messagesOf(ending().error)).toEqual(['boom']);
    expect(stepsOf('compensationStarted')).toEqual([]);
    expect(stepsOf('stepStarted')).not.toContain('z');
  });

  it('counts for nothing if it is skipped', () => {
    const { ending, stepsOf } = run({ a: step(), mail: mail({ when: () => false }), b: { execute: boom } });
    expect([ending().type, stepsOf('compensationStarted')]).toEqual(['failed', ['a']]);
  });

  it('is retried through a cancel', async () => {
    const execute = ({ attempt }: any) => attempt < 3 && boom();
    const { ending } = run({ a: mail({ execute, retry: { delay: 5 } }) }, { cancel: timer(1) });
    await advance(10);
    expect(ending().type).toBe('completed');
  });

  it('lets the members of a later group get as far as they can when one fails', async () => {
    const { timed } = run({
      mail: mail(),
      group: {
        a: { execute: () => failAfter(5) },
        b: slow(100, 1, { interruptible: true }),
        c: { execute: ({ attempt }: any) => attempt === 1 && boom(), retry: { delay: 50 } },
      },
    });
    await advance(100);
    expect(timed.slice(-4, -1)).toEqual(['50 stepCompleted c', '100 stepCompleted b', '100 stuck: irreversible']);
  });
});

describe('a cancel', () => {
  it('gives each compensation a fresh signal, however often it comes', async () => {
    const cancel = new Subject<void>();
    const errors: unknown[] = [];
    const compensate = async ({ signal, error }: any) => {
      await resolveAfter(100);
      signal.throwIfAborted();
      errors.push(error);
    };
    const { timed } = run(
      { a: step({ compensate }), b: slow(999, 0, { compensate, interruptible: true }) },
      { cancel },
    );
    for (const ms of [50, 70]) await advance(ms).then(() => cancel.next());
    await advance(130);
    expect(timed.slice(5, -1)).toEqual([
      '50 cancelRequested',
      '50 stepFailed b: CancelledError',
      '50 compensationStarted b',
      '150 compensationCompleted b',
      '150 compensationStarted a',
      '250 compensationCompleted a',
      '250 cancelled',
    ]);
    expect(errors).toEqual([new CancelledError('The execution was cancelled'), expect.any(CancelledError)]);
  });

  it.each([true, false])("fires the step's signal only if it is interruptible (%s)", async (interruptible) => {
    let signal!: AbortSignal;
    run(
      { a: { execute: (context: any) => ((signal = context.signal), after(9)), interruptible } },
      { cancel: timer(1) },
    );
    await advance(9);
    expect(signal.reason instanceof CancelledError).toBe(interruptible);
  });

  it('keeps the output of an interrupted promise that fulfils anyway, and skips its onComplete', async () => {
    const { undone, noted } = noting();
    const onComplete = vi.fn();
    run({ a: noted(() => resolveAfter(9, 'A'), { interruptible: true, onComplete }) }, { cancel: timer(1) });
    await advance(9);
    expect([undone, onComplete.mock.calls]).toEqual([['a=A'], []]);
  });

  it('lets a step that is not interruptible go through its hooks, with no retry', async () => {
    const a = { beforeExecute: () => after(5), execute: vi.fn(boom), retry: 3 };
    const { lines } = run({ a }, { cancel: timer(1) });
    await advance(5);
    expect(lines.slice(3)).toEqual(['cancelRequested', 'stepFailed a: boom', 'cancelled', 'end']);
    expect(a.execute).toHaveBeenCalledTimes(1);
  });

  it('ends stuck if the interrupted step is abandoned', async () => {
    const { ending } = run({ a: step({ execute: hang, interruptible: true }) }, { cancel: timer(1) });
    await advance(10_001);
    expect(ending()).toMatchObject({ reason: 'abandoned', at: 10_001 });
    expect(ending().error.errors).toEqual([expect.any(CancelledError), expect.any(AbandonedError)]);
  });

  it('does not stop the retries of a compensation', async () => {
    const compensate = ({ attempt }: any) => attempt < 3 && raise('undo');
    const a = { execute: boom, compensate, compensateConfig: { retry: { delay: 5 } } };
    const { ending, of } = run({ a }, { cancel: timer(1) });
    await advance(10);
    expect([ending().type, of('compensationCompleted')[0].attempts]).toEqual(['failed', 3]);
  });

  it('is why an interruptible step fails whose beforeExecute fulfilled all the same', async () => {
    const execute = vi.fn();
    const a = step({ interruptible: true, beforeExecute: () => resolveAfter(5), execute });
    const { of: all } = run({ a }, { cancel: timer(1) });
    await advance(5);
    expect(all('stepFailed')).toMatchObject([{ error: expect.any(CancelledError) }]);
    expect(execute).not.toHaveBeenCalled();
  });
});
