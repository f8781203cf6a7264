import { describe, expect, it, vi } from 'vitest';
import { failing, play, saga } from '../play.js';
import { slow, step } from '../trace.js';

const cases = (group: any) =>
  group
    .step('free', step({ execute: ({ input }: any) => `a ${input} plan` }))
    .child('pro', { saga: saga().step('a', slow(2)).step('b', slow(2)), input: () => 0 })
    .waitFor('custom')
    .step('trial', step({ when: () => false }))
    .step('final', step({ irreversible: true }));
const choosing = (choose: unknown = ({ input }: any) => input) =>
  saga().step('y', step()).switch('plan', choose, cases);

describe('a switch', () => {
  it('asks once, and runs only the case that is named', () => {
    const choose = vi.fn(({ input }) => input);
    const { ending, stepsOf, snapshotAt } = play(choosing(choose), { input: 'free' });

    expect(ending().outputs.plan).toEqual({ name: 'free', output: 'a free plan' });
    expect(stepsOf('stepStarted')).toEqual(['y', 'plan', 'plan/free']);
    expect(snapshotAt().steps[1]).toMatchObject({ kind: 'switch', children: [{ path: 'plan/free' }] });
    expect(choose.mock.calls).toMatchObject([[{ path: 'plan', outputs: { y: undefined } }]]);
  });

  it("gives its case all of the switch's percent", () => {
    expect(play(choosing(), { input: 'pro' }).snapshotAt(3).percent).toBe(75);
  });

  it('is undone with its case', () => {
    const { stepsOf } = play(choosing().step('z', failing(1)), { input: 'pro' });

    expect(stepsOf('compensationCompleted')).toEqual(['z', 'plan/pro/b', 'plan/pro/a', 'y']);
  });

  it.each([
    [() => 'gold', 'the result of choose must be one of "free", "pro", "custom", "trial", "final", but is "gold"'],
    [() => 'toString', 'but is "toString"'],
    [async () => 'free', 'choose must answer at once'],
  ])('fails if no case is named (%#)', (choose, message) => {
    const { ending, stepsOf } = play(choosing(choose));

    expect(ending().error.message).toContain(message);
    expect([stepsOf('stepFailed'), stepsOf('compensationCompleted')]).toEqual([['plan'], ['y']]);
  });

  it('is skipped with its case, or by its own when', () => {
    const never = saga().switch('plan', () => 'free', cases, { when: () => false });

    expect(play(choosing(), { input: 'trial' }).stepsOf('stepSkipped')).toEqual(['plan/trial', 'plan']);
    expect(play(never).lines).toEqual(['queued', 'started', 'stepSkipped plan', 'completed', 'end']);
  });

  it('takes a signal for its case, and refuses one for another', () => {
    const signals: any = [[1, 'plan/custom', 7]];

    expect(play(choosing(), { input: 'custom', signals }).ending().outputs.plan).toEqual({ name: 'custom', output: 7 });
    expect(play(choosing(), { input: 'pro', signals }).of('signalRefused')).toMatchObject([
      { error: { name: 'ConflictError', message: '"plan/custom" takes no signal: "plan" started without it' } },
    ]);
  });

  it('can be rolled back unless the case that it chose is irreversible', () => {
    const endingOf = (input: string) => play(choosing().step('z', failing(1)), { input }).ending().type;

    expect([endingOf('free'), endingOf('final')]).toEqual(['failed', 'stuck']);
  });
});
