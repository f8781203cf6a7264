import { NEVER } from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { diagram, failing, play, saga } from '../play.js';
import { after, failAfter, slow, step } from '../trace.js';

/** A saga whose race `r` has the members that `add` gives it. */
const racing = (add: (race: any) => unknown, start = saga()) => start.race('r', add);
const child = (definition: any) => ({ saga: definition, input: () => 'inner' });
const legend = { a: 'r/a', b: 'r/b', c: 'r/c', r: 'r', y: 'y', z: 'z' };
const boom = () => {
  throw new Error('boom');
};

describe('a race', () => {
  it('goes to the first to complete, stops and undoes the others, and then goes on', () => {
    const definition = racing((race) =>
      race
        .step('a', slow(2, 1, { execute: () => after(2, 'A') }))
        .step('b', slow(4, 1))
        .step('c', slow(50, 2, { interruptible: true })),
    ).step('z', step());

    const { ending, snapshotAt, of } = diagram(definition, {
      legend,
      stepCompleted: '      --a-b--(rz)',
      stepFailed: '         --c',
      compensationStarted: '----bc',
    });

    expect(ending().outputs.r).toEqual({ name: 'a', output: 'A' });
    expect(of('stepFailed')[0].error).toMatchObject({ name: 'CancelledError', message: 'Stopped because "r/a" won' });
    expect(snapshotAt(5).status).toBe('running');
    expect(snapshotAt().steps[0]).toMatchObject({
      kind: 'race',
      status: 'completed',
      winner: 'a',
      children: [{ status: 'completed' }, { status: 'compensated' }, { status: 'compensated' }],
    });
  });

  it("tells a loser's compensation why, and gives it the output that came late", () => {
    const compensate = vi.fn();
    play(racing((race) => race.sleep('a', { due: 1 }).step('b', { execute: () => after(3, 'B'), compensate })));

    expect(compensate.mock.calls).toMatchObject([[{ output: 'B', error: { message: 'Stopped because "r/a" won' } }]]);
  });

  it('shows its members the input and outputs of the saga around it', () => {
    const execute = ({ input, outputs, path }: any) => [input, outputs, path];
    const inner = (race: any) => race.step('a', { execute });
    const definition = racing((race) => race.race('in', inner), saga().step('y', { execute: () => 'Y' }));

    expect(play(definition).ending().outputs.r).toEqual({
      name: 'in',
      output: { name: 'a', output: ['i', { y: 'Y' }, 'r/in/a'] },
    });
  });

  it('undoes its winner only in a later rollback, and no loser twice', () => {
    const definition = racing((race) => race.step('a', slow(1)).step('b', slow(2))).step('z', failing(2));

    diagram(definition, { legend, compensationStarted: '--b--za', failed: '-------i' });
  });

  it('undoes all that a losing child did, and starts no more of it', () => {
    const loser = saga().step('one', slow(1)).step('two', slow(2)).step('three', slow(1));
    const { only } = play(racing((race) => race.sleep('a', { due: 2 }).child('b', child(loser))));

    expect(only('compensationStarted', 'completed')).toEqual([
      '3 compensationStarted r/b/two',
      '4 compensationStarted r/b/one',
      '5 completed',
    ]);
  });

  it('fails if a member fails before there is a winner', () => {
    const definition = racing((race) => race.step('a', failing(1)).step('b', slow(3)), saga().step('y', step()));
    const { ending, snapshotAt } = diagram(definition, { legend, stepFailed: '-a-r', compensationStarted: '---bay' });

    expect(ending()).toMatchObject({ type: 'failed', error: { message: 'boom' } });
    expect(snapshotAt().steps[1].winner).toBeUndefined();
  });

  it.each([
    ['later', failing(2)],
    ['in the same turn', step({ execute: boom })],
  ])('outlives a loser that fails %s', (_, loser) => {
    const { ending, stepsOf } = play(racing((race) => race.step('a', step()).step('b', loser)));

    expect(ending().outputs.r.name).toBe('a');
    expect(stepsOf('compensationCompleted')).toEqual(['r/b']);
  });

  it('makes the execution roll back and end stuck if a loser cannot be undone', () => {
    const loser = slow(2, 1, { compensate: () => failAfter(1, 'no way back') });
    const definition = racing((race) => race.step('a', slow(1)).step('b', loser), saga().step('y', step()));
    const { ending } = diagram(definition.step('z', step()), { legend, compensationStarted: '--bay' });

    expect(ending()).toMatchObject({ type: 'stuck', reason: 'compensationFailed' });
    expect(ending().error).toMatchObject({
      message: 'A compensation failed: "r/b"',
      errors: [{ message: 'no way back' }],
    });
  });

  it('is rolled back whole by a cancel, also one that comes while its losers are undone', () => {
    const definition = racing((race) => race.step('a', slow(1)).step('b', slow(2, 3))).step('z', step());

    diagram(definition, { legend, cancelAt: 3, compensationStarted: '--b--a', cancelled: '------i' });
  });

  it('stops and undoes its losers after an irreversible step too, and does not blame them later', () => {
    const start = saga().step('y', step({ irreversible: true }));
    const members = (race: any) => race.step('a', slow(1)).step('b', slow(50, 1, { interruptible: true }));
    const { ending } = diagram(racing(members, start).step('z', failing(1)), { legend, compensationStarted: '-b' });

    expect(ending().error.message).toBe('A step failed when the execution could no longer roll back: "z"');
  });

  it('stops its losers if it is won after a failure beside it, past an irreversible step', () => {
    const loser = child(saga().step('x', slow(50, 1, { interruptible: true })));
    const members = (race: any) => race.step('a', slow(3)).child('b', loser);
    const definition = saga()
      .step('y', step({ irreversible: true }))
      .parallel((group: any) => group.race('r', members).step('z', failing(1)));

    expect(play(definition).only('compensationStarted')).toEqual(['3 compensationStarted r/b/x']);
  });

  it('is not won by a skipped member, and is skipped if all are', () => {
    const skipped = step({ when: () => false });
    const one = play(racing((race) => race.step('a', skipped).sleep('b', { due: 5 })));
    const all = play(racing((race) => race.step('a', skipped).race('b', (inner: any) => inner.step('c', skipped))));

    expect(one.ending().outputs).toEqual({ r: { name: 'b', output: undefined } });
    expect(all.ending().outputs).toEqual({});
    expect(all.stepsOf('stepSkipped')).toEqual(['r/a', 'r/b/c', 'r/b', 'r']);
  });

  it('is as far as its furthest member', () => {
    const reporting = (fraction: number) => ({ execute: ({ progress }: any) => (progress(fraction), after(5)) });
    const members = (race: any) =>
      race
        .step('a', reporting(0.5))
        .step('b', reporting(0.25))
        .step('c', step({ when: () => false }));
    const { snapshotAt } = play(saga().race('r', members, { weight: 4 }).step('z', slow(5)));

    expect([snapshotAt(1).percent, snapshotAt(6).percent]).toEqual([40, 80]);
  });
});

describe('a signal to a member of a race', () => {
  const definition = racing(
    (race) => race.waitFor('a').waitFor('b').sleep('c', { due: 10 }).step('d', slow(20)),
    saga().sleep('y', { due: 5 }),
  );
  const outcomeOf = (...signals: [number, string, unknown][]) => {
    const { ending, of } = play(definition, { signals });
    return [ending().outputs.r, ...of('signalRefused').map(({ error }) => error.message)];
  };

  it('wins, and a later one is refused', () => {
    expect(outcomeOf([7, 'r/b', 1], [8, 'r/a', 2])).toEqual([
      { name: 'b', output: 1 },
      '"r/a" takes no signal: "r/b" has won',
    ]);
  });

  it('is refused once a sleep has won', () => {
    expect(outcomeOf([16, 'r/a', 1])).toEqual([{ name: 'c' }, '"r/a" takes no signal: "r/c" has won']);
  });

  it('that came before the race wins in the order of arrival', () => {
    expect(outcomeOf([1, 'r/b', 1], [2, 'r/a', 2])).toEqual([{ name: 'b', output: 1 }]);
  });

  it('that came before the race wins over members that end at once', () => {
    const members = (race: any) => race.child('a', child(saga())).step('b', step()).waitFor('c');
    const { ending } = play(racing(members, saga().sleep('y', { due: 5 })), { signals: [[1, 'r/c', 1]] });

    expect(ending().outputs.r).toEqual({ name: 'c', output: 1 });
  });
});

describe('the definition of a race', () => {
  const last = { execute: () => NEVER, irreversible: true };

  it.each([
    [(race: any) => race.step('a', last), 'step "a": irreversible must be false in a race'],
    [(race: any) => race.child('a', child(saga().step('b', last))), 'child "a": irreversible must be false in a race'],
    [
      (race: any) =>
        race.switch(
          'a',
          () => 'b',
          (cases: any) => cases.step('b', last),
        ),
      'must be false in a race',
    ],
    [(race: any) => race.waitFor('a').waitFor('a'), 'a step name must be unique'],
    [(race: any) => race, 'race "r": the number of its members must be an integer of at least 1'],
    [() => {}, `race "r": the result of race's callback must be the group`],
    [undefined, 'race "r": the argument of race must be a function'],
  ])('is refused at once (%#)', (add: any, message) => {
    expect(() => racing(add)).toThrow(message);
  });
});
