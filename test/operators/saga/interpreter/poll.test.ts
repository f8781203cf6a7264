import { asyncScheduler, NEVER } from 'rxjs';
import { DeadlineError } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { inTurn, raise } from '../../../support/timeline.js';
import { failing, play, type Script, saga } from '../play.js';
import { after, failAfter, slow } from '../trace.js';

const no = () => false;
const yes = () => 'ready';
const boom = () => raise('boom');

/** Plays a poll that starts at 10, and notes when it checks. The last of `answers` is given from then on. */
function poll(config: object, answers: ((context: any) => unknown)[], script?: Script) {
  const checks: number[] = [];
  const answer = inTurn(...answers);
  const check = (context: any) => (checks.push(asyncScheduler.now()), answer(context));
  const polling = saga()
    .step('a', slow(10))
    .poll('p', { check, ...config });
  return { checks, ...play(polling, script) };
}

describe('a poll', () => {
  it('checks at once, and again `every` ms after each undefined, null or false', () => {
    const { checks, ending } = poll({ every: 3 }, [() => undefined, () => null, no, yes]);
    expect([checks, ending()]).toMatchObject([[10, 13, 16, 19], { at: 19, outputs: { p: 'ready' } }]);
  });

  it.each([0, '', NaN, true, []])('takes %j as its output', (output) => {
    expect(poll({ every: 3 }, [() => output, yes]).ending().outputs.p).toEqual(output);
  });

  it('counts `every` from the answer of a slow check', () => {
    expect(poll({ every: 3 }, [() => after(5), () => after(1), yes]).checks).toEqual([10, 18, 22]);
  });

  it('tells an `every` function how long ago it started', () => {
    const every = vi.fn((elapsed) => elapsed + 1);
    expect(poll({ every }, [no, no, () => after(2), yes]).checks).toEqual([10, 11, 13, 21]);
    expect(every.mock.calls).toEqual([[0], [1], [5]]);
  });

  it('emits nothing for its checks, but for a retry', () => {
    const { lines } = poll({ every: 1, retry: 1 }, [no, boom, no, yes]);
    expect(lines.slice(4, -2)).toEqual(['stepStarted p', 'stepWaiting p', 'stepRetrying p: boom', 'stepCompleted p']);
  });

  it("gives each check a step's context", () => {
    const seen = vi.fn((context) => ({ ...context, aborted: context.signal.aborted }));
    const { ending } = poll({ every: 3 }, [no, seen]);
    const address = { executionId: 'x', path: 'p', idempotencyKey: expect.stringMatching(/^x\/[\w-]+\/p$/) };
    expect(ending().outputs.p).toMatchObject({ ...address, input: 'i', startedAt: 10, attempt: 1, aborted: false });
  });

  it('reports the progress of its checks', () => {
    const { of } = poll({ every: 3 }, [({ progress }) => void progress(0.5), yes]);
    expect(of('stepProgress')).toMatchObject([{ step: 'p', percent: 75 }]);
  });

  it('fails with the error of a check', () => {
    expect(poll({ every: 3 }, [no, boom]).only('stepFailed', 'failed')).toEqual([
      '13 stepFailed p: boom',
      '14 failed: boom',
    ]);
  });

  it('gives each check its own retries', () => {
    const { checks, ending } = poll({ every: 10, retry: { count: 1, delay: 2 } }, [boom, no, boom, no, boom]);
    expect([checks, ending().type]).toEqual([[10, 12, 22, 24, 34, 36], 'failed']);
  });

  it('gives each check its own timeout', () => {
    const { only } = poll({ every: 10, timeout: 4 }, [() => after(3), () => after(3), () => after(5)]);
    expect(only('stepFailed')).toEqual(['40 stepFailed p: TimeoutError']);
  });

  it.each([
    [() => NaN, /"p".*NaN/],
    [() => -1, /"p".*-1/],
    [() => '3', /"p".*"3"/],
    [async () => 3, /"p"/],
    [() => raise('no interval'), /no interval/],
  ])('fails if `every` gives no interval, and checks no more (%#)', (every, message) => {
    const { checks, ending } = poll({ every }, [no]);
    expect(checks).toEqual([10]);
    expect(ending()).toMatchObject({ type: 'failed', error: { message: expect.stringMatching(message) } });
  });
});

describe("a poll's deadline", () => {
  it('brings the last check forward to it, and then fails the node', () => {
    const { checks, of, ending } = poll({ every: 4, deadline: 10 }, [no]);
    expect(checks).toEqual([10, 14, 18, 20]);
    expect([of('stepWaiting'), of('stepFailed')]).toMatchObject([[{ wakeAt: 20 }], [{ at: 20 }]]);
    expect(ending().error).toBeInstanceOf(DeadlineError);
    expect(ending().error.message).toContain('"p"');
  });

  it('fails nothing that the last check finds ready', () => {
    const { checks, ending } = poll({ every: Infinity, deadline: 10 }, [no, () => after(5, 'late')]);
    expect([checks, ending()]).toMatchObject([[10, 20], { at: 25, outputs: { p: 'late' } }]);
  });

  it('is followed by one more check, if it falls during one', () => {
    const { checks, of } = poll({ every: 4, deadline: 10 }, [no, () => after(9), no]);
    expect([checks, of('stepFailed')]).toMatchObject([[10, 14, 23], [{ at: 23 }]]);
  });

  it('allows one check, if it has passed at the start', () => {
    const { checks, only } = poll({ every: 4, deadline: new Date(3) }, [no]);
    expect([checks, only('stepFailed')]).toEqual([[10], ['10 stepFailed p: DeadlineError']]);
  });

  it('does not retry the last check', () => {
    const { checks, only } = poll({ every: 9, deadline: 5, retry: { delay: 2 } }, [no, () => failAfter(1), yes]);
    expect([checks, only('stepFailed')]).toEqual([[10, 15], ['16 stepFailed p: boom']]);
  });

  it.each([
    ['a number', 4],
    ['a function that gives a number', () => 4],
    ['an Observable', () => after(4)],
  ])('cuts short a retry delay that is %s, for the last check', (_, delay) => {
    const { checks, only } = poll({ every: 1, deadline: 10, retry: { delay } }, [boom]);
    expect([checks, only('stepFailed')]).toEqual([[10, 14, 18, 20], ['20 stepFailed p: boom']]);
  });

  it('gives a check that hangs abortGrace, from the deadline or from its own start', () => {
    const { checks, only } = poll({ every: 1, deadline: 10, abortGrace: 3 }, [() => NEVER]);
    expect([checks, only('stepFailed')]).toEqual([[10, 23], ['26 stepFailed p: DeadlineError']]);
  });

  it('gives a check its timeout instead, if it has one', () => {
    const { ending } = poll({ every: 99, deadline: 10, abortGrace: 3, timeout: 8 }, [no, () => after(7, 'ready')]);
    expect(ending()).toMatchObject({ type: 'completed', at: 27 });
  });
});

describe('a stop ends a poll at once', () => {
  it.each([
    ['between checks', { every: 9 }, no],
    ['in the retry delay of a check', { every: 1, retry: { count: 1, delay: 9 } }, boom],
  ])('%s', (_, config, answer) => {
    const { checks, only } = poll(config, [answer], { cancelAt: 12 });
    expect(checks).toEqual([10]);
    expect(only('stepFailed', 'cancelled')).toEqual(['12 stepFailed p: CancelledError', '13 cancelled']);
  });

  it('and aborts the running check', () => {
    let abortedAt: unknown;
    const check = ({ signal }) => {
      signal.addEventListener('abort', () => (abortedAt = asyncScheduler.now()));
      return after(9, 'ready');
    };
    const { only } = play(saga().parallel((group) => group.poll('p', { check, every: 1 }).step('a', failing(3))));
    expect(abortedAt).toBe(3);
    expect(only('stepFailed')).toEqual(['3 stepFailed a: boom', '3 stepFailed p: CancelledError']);
  });
});
