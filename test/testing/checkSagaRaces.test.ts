import { setImmediate as tick } from 'node:timers/promises';
import { defineSaga } from 'rxjs-juggle';
import { checkSaga } from 'rxjs-juggle/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { failureOf, fixture, raise } from './sagaFixture.js';

const DAY = 86_400_000;
const hasLost = ({ error }: any) => /won$/.test(error.message);

describe('checkSaga, with a race,', () => {
  it.each([
    ['at once', (work: () => unknown) => work()],
    ['later', (work: () => unknown) => tick().then(work)],
  ])('lets each member win in turn, when work ends %s', async (_, run) => {
    const winners = new Set<string>();
    const build = ({ saga, add, remove }: any) => {
      const make = { execute: ({ path }: any) => run(() => add(path)), compensate: ({ path }: any) => remove(path) };
      const reminder = defineSaga('reminder').sleep('day', { due: DAY }).step('mail', make);
      const members = (race: any) =>
        race
          .step('never', { ...make, when: () => false })
          .waitFor('signal', { deadline: DAY, fallback: () => 0 })
          .poll('poll', { check: () => run(() => true), every: DAY, deadline: DAY })
          .step('step', make)
          .step('hasty', { ...make, execute: ({ path }: any) => add(path), interruptible: true })
          .repeat('endless', { saga: reminder, next: () => true })
          .race('inner', (inner: any) => inner.step('one', make).sleep('two', { due: DAY }));
      const note = ({ outputs: { r } }: any) => winners.add(r.name === 'inner' ? `inner/${r.output.name}` : r.name);
      return saga.step('first', make).race('r', members).step('note', { execute: note });
    };

    await checkSaga(fixture(build, { signals: { 'r/signal': 1 } }));

    expect(winners).toEqual(new Set(['signal', 'poll', 'step', 'hasty', 'endless', 'inner/one', 'inner/two']));
  });

  it('asks done only when the first member wins', async () => {
    let world: string[] = [];
    const build = (tools: any) => {
      world = tools.world;
      return tools.saga.race('r', (race: any) => race.step('a', tools.sound('a')).step('b', tools.sound('b')));
    };

    await expect(checkSaga(fixture(build, { done: () => expect(world).toEqual(['a']) }))).resolves.toBeUndefined();
  });

  it('finds a member that is not undone when it loses, whichever wins', async () => {
    const build = ({ saga, sound, remove }: any) => {
      const sulking = sound('a', { compensate: (context: any) => hasLost(context) || remove('a') });
      return saga.race('r', (race: any) => race.step('a', sulking).sleep('b', { due: DAY }));
    };

    expect((await failureOf(fixture(build))).faults).toContain('"r/b" wins its race, and a cancel comes after "r"');
  });

  it("finds what a loser's failure leaves behind, though the saga outlives that failure", async () => {
    const build = ({ saga, sound, remove }: any) => {
      const compensate = (context: any) => (hasLost(context) && !context.output) || remove('b');
      return saga.race('r', (race: any) => race.sleep('a', { due: DAY }).step('b', sound('b', { compensate })));
    };

    const { faults, message } = await failureOf(fixture(build));

    expect(faults).toEqual(['"r/b" fails after its effect, having lost "r"']);
    expect(message).toContain('left: b');
  });

  it('tries the steps that run only after another winner', async () => {
    const build = ({ saga, sound }: any) =>
      saga
        .race('r', (race: any) => race.sleep('a', { due: DAY }).sleep('b', { due: DAY }))
        .step('c', sound('c', { when: ({ outputs }: any) => outputs.r.name === 'b', compensate: () => raise('no') }));

    expect((await failureOf(fixture(build))).faults).toContain('"r/b" wins its race, and a cancel comes after "c"');
  });

  const never = { due: 0, when: () => false };
  it.each([
    ['race', (race: any) => race.race('a', (inner: any) => inner.sleep('x', never).sleep('y', never))],
    [
      'switch',
      (race: any) =>
        race.switch(
          'a',
          () => 'x',
          (cases: any) => cases.sleep('x', never).sleep('y', { due: 0 }),
        ),
    ],
  ])('passes the win on from a %s that turns out to be skipped', async (_, skipped) => {
    const build = ({ saga, sound }: any) =>
      saga.race('r', (race: any) => skipped(race).sleep('b', { due: DAY })).step('c', sound('c'));

    await expect(checkSaga(fixture(build), { timeout: 4_000 })).resolves.toBeUndefined();
  });

  it('names a member that has no signal to win by', async () => {
    const build = ({ saga }: any) => saga.race('r', (race: any) => race.sleep('a', { due: DAY }).waitFor('b'));

    expect((await failureOf(fixture(build))).message).toContain('"r/b" waits for a signal, and signals has no value');
  });
});

describe('checkSaga, with a switch,', () => {
  const choosing = (name: string) =>
    fixture(({ saga, sound }) =>
      saga.switch(
        's',
        () => name,
        (cases: any) => cases.step('a', sound('a')).step('b', sound('b', { compensate: undefined })),
      ),
    );

  it('warns of the other cases, unless the call names its own', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await checkSaga(choosing('a'), { cases: ['s/a'] });
    await checkSaga(choosing('a'));

    expect(warn.mock.calls).toEqual([[expect.stringContaining('not checked in "s/b". A switch needs one call')]]);
  });

  it('fails if the input does not take the case that is named', async () => {
    await expect(checkSaga(choosing('a'), { cases: ['s/b'] })).rejects.toThrow('did not take the case "s/b"');
  });

  it('checks the case that is chosen', async () => {
    await expect(checkSaga(choosing('a'), { cases: ['s/a'] })).resolves.toBeUndefined();
    expect((await failureOf(choosing('b'))).faults).toContain('a cancel comes after "s/b"');
  });
});
