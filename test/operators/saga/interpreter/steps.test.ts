import { EMPTY, NEVER, Observable, of, throwError, TimeoutError, VirtualTimeScheduler } from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { advance, hang, numbers, raise, resolveAfter, useFakeClock } from '../../../support/timeline.js';
import { after, run, slow, step } from '../trace.js';

useFakeClock();

describe('an execution', () => {
  it('reports each event with its address, time and percent', async () => {
    await advance(7);
    const { events } = run({ a: { execute: () => after(3, 'A') } }, { executionId: () => 'id' });
    await advance(3);
    const base = { saga: 'test', executionId: 'id', input: 'i', at: 7, percent: 0 };
    expect(events).toStrictEqual([
      { ...base, type: 'queued', version: 1, steps: ['a'] },
      { ...base, type: 'started' },
      { ...base, type: 'stepStarted', step: 'a' },
      { ...base, type: 'stepCompleted', step: 'a', output: 'A', at: 10, percent: 99 },
      { ...base, type: 'completed', outputs: { a: 'A' }, at: 10, percent: 100 },
    ]);
  });

  it('completes a saga of no steps', () => {
    expect(run({ group: {} }).lines).toEqual(['queued', 'started', 'completed', 'end']);
  });

  it('takes all its time from the scheduler', () => {
    const scheduler = new VirtualTimeScheduler();
    const { ending } = run({ a: { execute: () => NEVER, timeout: 50, retry: { count: 1, delay: 5 } } }, { scheduler });
    scheduler.flush();
    expect(ending()).toMatchObject({ type: 'failed', at: 105, error: expect.any(TimeoutError) });
  });

  it('leaves no timer behind', async () => {
    const { ending } = run({ a: step({ execute: async () => 1, timeout: 900_000 }) });
    await advance(0);
    expect([ending().type, vi.getTimerCount()]).toEqual(['completed', 0]);
  });
});

describe('a step', () => {
  it.each([
    ['an array', () => [1, 2], [1, 2]],
    ['a string', () => 'text', 'text'],
    ['null', () => null, null],
    ['a promise', async () => 1, 1],
    ['an Observable', () => of(1, 2), 2],
    ['an empty Observable', () => EMPTY, undefined],
    ['a promise of an Observable', async () => after(1, 3), 3],
  ])('may return %s', async (_, execute, a) => {
    const { ending } = run({ a: { execute } });
    await advance(1);
    expect(ending().outputs).toStrictEqual({ a });
  });

  it.each([
    ['throws', () => raise('boom'), new Error('boom')],
    ['rejects with nothing', () => Promise.reject(undefined), undefined],
    ['errors with null', () => throwError(() => null), null],
    ['throws when subscribed', () => new Observable(() => raise('boom')), new Error('boom')],
  ])('fails if it %s', async (_, execute, error) => {
    const { ending, stepsOf } = run({ a: step({ execute }), b: step() });
    await advance(0);
    expect(ending()).toMatchObject({ type: 'failed', error });
    expect([stepsOf('stepStarted'), stepsOf('compensationCompleted')]).toEqual([['a'], ['a']]);
  });

  it('runs its hooks once around its attempts, each with a context that can be spread', async () => {
    const calls: any[] = [];
    const noted = (name: string, work: (context: any) => unknown) => (context: any) => {
      calls.push([name, { ...context }]);
      return work(context);
    };
    const b = {
      beforeExecute: noted('before', () => 'ignored'),
      execute: noted('execute', ({ attempt }) => (attempt === 1 ? raise('flaky') : 'B')),
      onComplete: noted('after', () => 'ignored'),
      retry: { count: 1, delay: 5 },
    };
    const { ending, of } = run({ a: { execute: () => after(2, 'A') }, b }, { executionId: () => 'id' });
    await advance(7);

    const idempotencyKey = expect.stringMatching(/^id\/[\w-]+\/b$/);
    const shared = { executionId: 'id', input: 'i', outputs: { a: 'A' }, idempotencyKey, startedAt: 2 };
    const context = { ...shared, path: 'b', signal: expect.any(AbortSignal), progress: expect.any(Function) };
    expect(calls).toEqual([
      ['before', { ...context, attempt: 1 }],
      ['execute', { ...context, attempt: 1 }],
      ['execute', { ...context, attempt: 2 }],
      ['after', { ...context, attempt: 2, output: 'B' }],
    ]);
    expect(new Set(calls.map(([, { signal }]) => signal)).size).toBe(4);
    expect(of('stepRetrying')).toMatchObject([{ attempt: 2, error: new Error('flaky') }]);
    expect(ending().outputs).toEqual({ a: 'A', b: 'B' });
  });

  it.each([
    ['beforeExecute', 0, undefined],
    ['onComplete', 1, 'A'],
  ])('fails without a retry if %s does', (hook, executions, output) => {
    const a = { execute: vi.fn(() => 'A'), compensate: vi.fn(), [hook]: vi.fn(() => raise('hook')), retry: 3 };
    const { lines } = run({ a });
    expect(lines.slice(3, -1)).toEqual([
      'stepFailed a: hook',
      'compensationStarted a',
      'compensationCompleted a',
      'failed: hook',
    ]);
    expect(a[hook as 'execute']).toHaveBeenCalledTimes(1);
    expect(a.execute).toHaveBeenCalledTimes(executions);
    expect(a.compensate.mock.calls[0]![0].output).toBe(output);
  });

  it("fails with its last attempt's error, and counts its attempts", () => {
    const { of } = run({ a: { execute: ({ attempt }: any) => raise(`no ${attempt}`), retry: 2 } });
    expect(of('stepFailed')).toMatchObject([{ error: new Error('no 3'), attempts: 3 }]);
  });

  it.each([() => raise('delay'), () => EMPTY])('is not retried if its delay refuses', (delay) => {
    const { lines } = run({ a: { execute: () => raise('boom'), retry: { delay } } });
    expect(lines.slice(3)).toEqual(['stepFailed a: boom', 'failed: boom', 'end']);
  });

  it('is not retried while its timed-out promise is still going', async () => {
    const { timed } = run({ a: { execute: () => resolveAfter(30), timeout: 10, retry: 1 } });
    await advance(60);
    expect(timed.slice(3, 5)).toEqual(['30 stepRetrying a: TimeoutError', '60 stepFailed a: TimeoutError']);
  });

  it('is abandoned, and not retried, if it ignores its abort', async () => {
    const { timed, of } = run({ a: step({ execute: hang, timeout: 10, abortGrace: 5, retry: 3 }) });
    await advance(15);
    expect(timed.slice(3, -1)).toEqual([
      '15 stepFailed a: TimeoutError',
      '15 compensationStarted a',
      '15 compensationCompleted a',
      '15 stuck: abandoned',
    ]);
    expect(of('stepFailed')[0].abandoned).toBe(true);
    expect(of('stuck')[0].error.message).toBe('An abandoned attempt may still take effect: "a"');
  });
});

describe('when', () => {
  it('skips a step, which then has no output and no compensation', () => {
    const when = vi.fn((_context: object) => false);
    const c = { execute: vi.fn((_context: any) => raise('boom')) };
    const { lines } = run({ a: { execute: () => 1 }, b: step({ when }), c }, { executionId: () => 'id' });
    expect(lines.slice(4, -1)).toEqual(['stepSkipped b', 'stepStarted c', 'stepFailed c: boom', 'failed: boom']);
    expect(when.mock.calls.map(([it]) => ({ ...it }))).toEqual([
      { executionId: 'id', input: 'i', outputs: { a: 1 }, path: 'b' },
    ]);
    expect(c.execute.mock.calls[0]![0].outputs).toStrictEqual({ a: 1 });
  });

  it('goes on after a group that is skipped in whole or in part', () => {
    const [no, yes] = [step({ when: () => undefined }), step({ when: () => 'yes' })];
    const { ending } = run({ first: { a: no, b: no }, second: { c: no, d: yes, e: no }, f: yes });
    expect(Object.keys(ending().outputs)).toEqual(['d', 'f']);
  });

  it('starts no step of its group if it throws, and rolls back what came before', () => {
    const { lines, of } = run({ a: step(), group: { b: step(), c: step({ when: () => raise('boom') }) } });
    expect(lines.slice(4, -1)).toEqual([
      'stepFailed c: boom',
      'compensationStarted a',
      'compensationCompleted a',
      'failed: boom',
    ]);
    expect(of('stepFailed')[0].attempts).toBe(0);
  });

  it.each([async () => false, () => of(false)])('must answer at once', (when) => {
    const { ending, stepsOf } = run({ a: step({ when }) });
    expect(ending().error.message).toBe('Step "a": when must answer at once, but gave a promise or an Observable');
    expect(stepsOf('stepStarted')).toEqual([]);
  });

  it('leaves no unhandled rejection if it is async and throws', async () => {
    const rejected = Promise.reject(new Error('boom'));
    const then = vi.spyOn(rejected, 'then');
    expect(run({ a: step({ when: () => rejected }) }).ending().error).toBeInstanceOf(TypeError);
    expect(then).toHaveBeenCalledWith(undefined, expect.any(Function));
  });
});

describe('outputs', () => {
  it("hides the members of a group from each other, even one that is retried after its sibling's end", async () => {
    const seen: object[] = [];
    const execute = ({ outputs, attempt }: any) => (seen.push(outputs), attempt === 1 ? raise('flaky') : 'C');
    const { ending } = run({
      a: { execute: () => 'A' },
      group: { b: { execute: () => 'B' }, c: { execute, retry: { count: 1, delay: 1 } } },
      d: { execute: ({ outputs }: any) => Object.values(outputs).join('') },
    });
    await advance(1);
    expect(seen).toEqual([{ a: 'A' }, { a: 'A' }]);
    expect(ending().outputs.d).toBe('ABC');
  });

  it("is each reader's own, so that changing it harms nobody", () => {
    const { ending } = run({ a: { execute: () => 1 }, b: { execute: ({ outputs }: any) => (outputs.a = 2) } });
    expect(ending().outputs).toEqual({ a: 1, b: 2 });
  });

  it.each([64, 65, 200])('reads as a plain object after %i steps', (count) => {
    const earlier = numbers(count).map((n) => [`s${n}`, { execute: () => n, when: () => n !== 3 }]);
    const last = { execute: ({ outputs }: any) => outputs };
    const outputs = run({ ...Object.fromEntries(earlier), last, later: step() }).ending().outputs.last;

    const expected = Object.fromEntries(numbers(count).flatMap((n) => (n === 3 ? [] : [[`s${n}`, n]])));
    expect({ ...outputs }).toStrictEqual(expected);
    expect(JSON.stringify(outputs)).toBe(JSON.stringify(expected));
    expect(['s0', 's3', 'last', 'later', 'other'].filter((name) => name in outputs)).toEqual(['s0']);
    expect([outputs.s0, outputs.s3, outputs.later, String(outputs)]).toEqual([
      0,
      undefined,
      undefined,
      '[object Object]',
    ]);
  });

  it('is read-only in a long saga', () => {
    const earlier = Object.fromEntries(numbers(65).map((n) => [`s${n}`, step()]));
    const { outputs } = run({ ...earlier, last: { execute: ({ outputs }: any) => outputs } }).ending();
    expect(() => (outputs.last.s0 = 1)).toThrow(TypeError);
    expect(() => (outputs.last.other = 1)).toThrow(TypeError);
    expect(() => delete outputs.last.s0).toThrow(TypeError);
  });

  it('hides the members of a group from each other in a long saga too', async () => {
    const earlier = Object.fromEntries(numbers(65).map((n) => [`s${n}`, step()]));
    const execute = ({ outputs, attempt }: any) => (attempt === 1 ? raise('flaky') : ['s0' in outputs, 'b' in outputs]);
    const { ending } = run({ ...earlier, group: { b: step(), c: { execute, retry: { count: 1, delay: 1 } } } });
    await advance(1);
    expect(ending().outputs.c).toEqual([true, false]);
  });
});

describe('percent', () => {
  const reporting = (fractions: unknown[], more = {}) =>
    step({ execute: ({ progress }: any) => fractions.forEach((it) => progress(it)), ...more });
  const percents = (events: any[]) => events.map((event) => event.percent);

  it('is the weighted share of finished and skipped steps, rounded down', () => {
    const { events } = run({
      a: step({ weight: 4 }),
      b: step({ when: () => false }),
      c: step({ weight: 0 }),
      d: step(),
    });
    expect(percents(events)).toEqual([0, 0, 0, 66, 83, 83, 83, 83, 99, 100]);
  });

  it('is not thrown off by rounding', () => {
    const { of } = run({ a: step({ weight: 0.1 }), b: step({ weight: 0.7 }), c: step({ weight: 0.2 }) });
    expect(percents(of('stepCompleted'))).toEqual([10, 80, 99]);
  });

  it('stays at 0 until the end if no step has weight', () => {
    expect(percents(run({ a: step({ weight: 0 }) }).events)).toEqual([0, 0, 0, 0, 100]);
  });

  it('adds progress, which is clamped, never falls, and may be nonsense', () => {
    const { of } = run({ a: reporting([0.5, 0.2, -1, NaN, '1', undefined, 0.6, 7]), b: step() });
    expect(of('stepProgress').map(({ fraction }) => fraction)).toEqual([0.5, 0.2, 0, 0.6, 1]);
    expect(percents(of('stepProgress'))).toEqual([25, 25, 25, 30, 50]);
    expect(percents(of('stepCompleted'))).toEqual([50, 99]);
  });

  it('adds the progress of parallel steps, and holds through a rollback', () => {
    const hanging = (fraction: number) => step({ execute: ({ progress }: any) => (progress(fraction), raise('boom')) });
    const { of, ending } = run({ group: { a: hanging(0.5), b: hanging(0.2) } });
    expect([...percents(of('stepProgress')), ending().percent]).toEqual([25, 35, 35]);
  });

  it.each([() => {}, () => raise('boom')])('ignores progress from a settled step or a compensation', async (end) => {
    let report: any;
    const execute = ({ progress }: any) => ((report = progress), end());
    const compensate = ({ progress }: any) => (progress(1), after(5));
    const { of } = run({ a: { execute, compensate }, b: slow(5) });
    report(0.5);
    await advance(5);
    expect(of('stepProgress')).toEqual([]);
  });

  it("keeps the most that a step has reported when a sibling's share is added", async () => {
    const execute = ({ progress }: any) => (progress(0.8), progress(0.2), NEVER);
    const { of: all } = run({ group: { a: { execute }, b: slow(1) } });
    await advance(1);
    expect(all('stepCompleted')).toMatchObject([{ step: 'b', percent: 90 }]);
  });
});
