import { describe, expect, it, vi } from 'vitest';
import { raise } from '../../../support/timeline.js';
import { diagram, failing, play, saga } from '../play.js';
import { after, slow } from '../trace.js';

const round = saga().step('m', slow(0, 1, { execute: ({ input }) => after(2, input) }));
const repeat = (next: (context: any) => unknown, child = round) => saga().repeat('r', { saga: child, next });
const upTo =
  (count: number) =>
  ({ index }: any) =>
    index < count ? index : undefined;
const legend = { b: 'b', 0: 'r/0/m', 1: 'r/1/m', 2: 'r/2/m' };

// prettier-ignore
describe('a repeat', () => {
  it('runs one round after another until `next` gives undefined', () => {
    const { of, ending } = diagram(repeat(upTo(3)), {
      legend,
      stepStarted: '0-1-2',
      completed:   '------i',
    });
    expect(ending().outputs).toEqual({ r: [{ m: 0 }, { m: 1 }, { m: 2 }] });
    expect(of('stepExpanded').map(({ count }) => count)).toEqual([0, 1, 2, 3]);
  });

  it('asks `next` once a round, with the index and the outputs of the round before', () => {
    const next = vi.fn(({ previous }) => (previous ? [undefined, 2][previous.m % 2] : 1));
    play(repeat(next));
    expect(next.mock.calls.flat()).toMatchObject([
      { index: 0, previous: undefined, input: 'i', path: 'r' },
      { index: 1, previous: { m: 1 } },
      { index: 2, previous: { m: 2 } },
    ]);
  });

  it('has an empty output if there is no round', () => {
    expect(play(repeat(upTo(0))).ending().outputs).toEqual({ r: [] });
  });

  it('takes false and 0 as inputs, and ends at null', () => {
    const { ending } = play(repeat(({ index }) => [false, 0, null, 'too far'][index]));
    expect(ending().outputs.r).toEqual([{ m: false }, { m: 0 }]);
  });

  it('is undone last round first, one at a time', () => void diagram(repeat(upTo(3)).step('b', failing(1)), {
    legend,
    compensationStarted: '-------b210',
    failed:              '-----------i',
  }));

  it.each([
    [() => raise('no page'), /no page/],
    [async () => 1, /"r": next must answer at once/],
  ])('fails if `next` gives no answer, and undoes its rounds (%#)', (third, message) => {
    const { stepsOf, ending } = diagram(repeat(({ index }) => (index < 2 ? index : third())), {
      legend,
      compensationStarted: '----10',
      failed:              '------i',
    });
    expect(stepsOf('stepFailed')).toEqual(['r']);
    expect(ending().error.message).toMatch(message);
  });

  it('asks for no round after a cancel, and has not completed', () => {
    const next = vi.fn(upTo(9));
    const { stepsOf } = diagram(repeat(next), { legend, cancelAt: 3, compensationStarted: '----10' });
    expect([next.mock.calls.length, stepsOf('stepFailed')]).toEqual([2, ['r']]);
  });

  it('asks for no round after one has failed', () => {
    const next = vi.fn(upTo(9));
    const { stepsOf } = play(repeat(next, saga().step('m', failing(1))));
    expect([next.mock.calls.length, stepsOf('stepFailed')]).toEqual([1, ['r/0/m', 'r/0', 'r']]);
  });

  it("gives each round's waitFor its own value, and its own deadline", () => {
    const { ending } = play(repeat(upTo(2), saga().waitFor('w', { deadline: 5_000 })), {
      signals: [[1_000, 'r/0/w', 'first'], [5_500, 'r/1/w', 'second']],
    });
    expect(ending()).toMatchObject({ at: 5_500, outputs: { r: [{ w: 'first' }, { w: 'second' }] } });
  });
});
