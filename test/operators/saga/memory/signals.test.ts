import { map, NEVER, of, Subject, timer } from 'rxjs';
import { runSaga } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { marbles } from '../../../support/marbles.js';
import { advance, raise, resolveAfter, useFakeClock } from '../../../support/timeline.js';
import { failing, play, saga } from '../play.js';
import { failAfter, marksOf, slow, step, trace } from '../trace.js';

const asking = saga().waitFor('w');
const refusalsOf = ({ of }: ReturnType<typeof play>) =>
  of('signalRefused').map(({ at, error }) => `${at} ${error.name}: ${error.message}`);

describe('the signals of runSaga', () => {
  it('are asked for by input and id, and go to that execution alone', () =>
    marbles(({ expectObservable }) => {
      const signals = (input: string, id: string) =>
        timer({ 'x 0': 5, 'y 1': 2 }[`${input} ${id}`]!).pipe(map(() => ({ path: 'w', value: 1 })));
      const config = { signals, maxConcurrent: 2, executionId: (_: unknown, index: number) => `${index}` };
      expectObservable(marksOf(of('x', 'y').pipe(runSaga(asking, config)), 'completed')).toBe('--y--(x|)');
    }));

  it('are heard from the queueing of an execution to its end', () =>
    marbles(({ hot, expectObservable, expectSubscriptions }) => {
      const value = { path: 'w', value: 1 };
      const sources = { x: hot('----s', { s: value }), y: hot('--s', { s: value }) };
      const events = of('x', 'y').pipe(runSaga(asking.sleep('s', { due: 1 }), { signals: (it: any) => sources[it] }));
      expectObservable(marksOf(events, 'completed')).toBe('-----x(y|)');
      expectSubscriptions(sources.x.subscriptions).toBe('^----!');
      expectSubscriptions(sources.y.subscriptions).toBe('^-----!');
    }));

  it('may be sent in answer to stepWaiting', () => {
    const signals = new Subject<any>();
    const { ending } = trace(of('i').pipe(runSaga(asking, { signals: () => signals })), (event) => {
      if (event.type === 'stepWaiting') signals.next({ path: event.step, value: 'at once' });
    });
    expect(ending().outputs).toEqual({ w: 'at once' });
  });

  it.each([() => failAfter(0, 'no line'), () => raise('no line')])(
    'fail the execution if they fail (%#)',
    (signals) => {
      let seen!: ReturnType<typeof trace>;
      marbles(() => void (seen = trace(of('i').pipe(runSaga(asking, { signals })))));
      expect(seen.lines.slice(-2)).toEqual(['failed: no line', 'end']);
    },
  );

  it('reach a wait in a child, an item and a round by path, even before those exist', () => {
    const tree = saga()
      .child('c', { saga: asking, input: () => 1 })
      .each('e', { saga: asking, items: () => [1, 2] })
      .repeat('r', { saga: asking, next: ({ index }) => (index < 1 ? 1 : undefined) });
    const paths = ['r/0/w', 'e/1/w', 'e/0/w', 'c/w'];
    expect(play(tree, { signals: paths.map((path, at) => [at, path, path]) }).ending().outputs).toEqual({
      c: { w: 'c/w' },
      e: [{ w: 'e/0/w' }, { w: 'e/1/w' }],
      r: [{ w: 'r/0/w' }],
    });
  });

  it('must be a function', () => {
    expect(() => runSaga(asking, { signals: NEVER as any })).toThrow(/signals must be a function/);
  });
});

describe('a signal is refused, and changes nothing', () => {
  const tree = saga()
    .step('a', step())
    .waitFor('w', { schema: z.string() })
    .each('e', { saga: asking, items: () => [] })
    .child('c', { saga: saga().waitFor('w', { when: () => false }), input: () => 1 });

  it.each([
    ...['a', 'typo', '', 'w/', '/w', 'w/w', 'a/w', 'e', 'e/0', 'e/w', 'c', 'c/0/w', '__proto__', 'constructor'],
    ...['e/-1/w', 'e/01/w', 'e/1.5/w', 'e/1x/w', 'e/x1/w', 'e/10000/w', 'typo/w', 5, undefined, null],
  ])('for the path %j, which is no waitFor', (path) => {
    const { of, ending } = play(tree, {
      signals: [
        [1, path, 'bad'],
        [2, 'w', 'good'],
      ],
    });
    const error = { name: 'InvalidArgumentError', message: expect.stringContaining('a waitFor of saga "test"') };
    expect(of('signalRefused')).toMatchObject([{ at: 1, step: String(path), error }]);
    expect(ending()).toMatchObject({ at: 2, outputs: { w: 'good' } });
  });

  it('but not for an item that there may yet be', () => {
    const signals = [0, 10, 999, 9_999].map((index): any => [1, `e/${index}/w`]);
    expect(refusalsOf(play(tree, { signals, cancelAt: 2 }))).toEqual([]);
  });

  it('for a value that the schema refuses', () => {
    const { of, ending } = play(tree, {
      signals: [
        [1, 'w', 5],
        [2, 'w', 'good'],
      ],
    });
    const error = { name: 'InvalidInputError', message: expect.stringContaining('the signal for "w"') };
    expect([of('signalRefused'), ending()]).toMatchObject([[{ step: 'w', error }], { outputs: { w: 'good' } }]);
  });

  it('for another value than the first, before its wait and after, though an equal one is let pass', () => {
    const signals = [1, 2, 3, 6, 7].map((at): any => [at, 'w', { first: at !== 3 && at !== 7 }]);
    const played = play(saga().sleep('s', { due: 5 }).waitFor('w').sleep('t', { due: 5 }), { signals });
    expect(refusalsOf(played)).toEqual(
      [3, 7].map((at) => `${at} ConflictError: "w" has had a signal with another value`),
    );
    expect(played.ending().outputs.w).toEqual({ first: true });
  });

  const failed = saga().step('a', failing(1, 9)).waitFor('w');
  it.each([
    ['fell back', 'w', saga().waitFor('w', { deadline: 1, fallback: () => 1 })],
    ['was skipped', 'w', saga().waitFor('w', { when: () => false })],
    ['is in a skipped child', 'c/w', saga().child('c', { saga: asking, input: () => 1, when: () => false })],
    ['is in an each that has ended', 'e/0/w', saga().each('e', { saga: asking, items: () => [] })],
    [
      'is in an item that rolls back alone',
      'e/0/w',
      saga().each('e', { saga: failed, items: () => [1], maxFailures: 1 }),
    ],
  ])('for a wait that %s', (_, path, before) => {
    const played = play(before.sleep('s', { due: 9 }), { signals: [[5, path]] });
    expect(refusalsOf(played)).toEqual([`5 ConflictError: "${path}" takes no signal: its wait is over`]);
  });

  it.each([
    ['a failure', failed, undefined],
    ['a cancel, while a step still runs', saga().step('a', slow(9)).waitFor('w'), 1],
    ['the deadline, while a step still runs', saga({ deadline: 1 }).step('a', slow(9)).waitFor('w'), undefined],
  ])('after %s', (_, definition, cancelAt) => {
    const played = play(definition, { signals: [[5, 'w']], cancelAt });
    expect(refusalsOf(played)).toEqual(['5 ConflictError: "w" takes no signal: the execution is rolling back']);
  });

  it('but not after a cancel that an irreversible step made void', () => {
    const final = saga()
      .step('a', step({ irreversible: true }))
      .waitFor('w');
    expect(play(final, { signals: [[5, 'w']], cancelAt: 1 }).ending()).toMatchObject({ type: 'completed', at: 5 });
  });
});

describe('with a schema that takes its time', () => {
  useFakeClock();

  it('the signal that was sent first still wins', async () => {
    const schema = z.number().refine((ms) => resolveAfter(ms, true));
    const signals = () => of(...[9, 1].map((value) => ({ path: 'w', value })));
    const seen = trace(of('i').pipe(runSaga(saga().waitFor('w', { schema }).sleep('s', { due: 9 }), { signals })));
    await advance(30);
    expect([seen.ending().outputs.w, seen.stepsOf('signalRefused')]).toEqual([9, ['w']]);
  });
});

describe('a second signal', () => {
  class Opaque {}
  const loop = (n: number) => {
    const value: any = { n };
    return Object.assign(value, { value });
  };
  const [instance, looped] = [new Opaque(), loop(1)];

  it.each<[unknown, unknown, boolean]>([
    [Uint8Array.of(1).buffer, Uint8Array.of(2).buffer, false],
    [Uint8Array.of(1).buffer, Uint8Array.of(1).buffer, true],
    [/a/, /b/, false],
    [new Set([1, 2]), new Set([2, 1]), true],
    [new URL('https://example.com/a'), new URL('https://example.com/b'), false],
    [new Error('a'), new Error('b'), false],
    [{ instance }, { instance }, true],
    [{ instance }, { instance: new Opaque() }, false],
    [looped, looped, true],
    [looped, loop(2), false],
  ])('after %o, with %o, is a repeat: %s', (one, other, same) => {
    const played = play(asking.sleep('s', { due: 9 }), {
      signals: [
        [1, 'w', one],
        [2, 'w', other],
      ],
    });
    expect(refusalsOf(played)).toEqual(same ? [] : ['2 ConflictError: "w" has had a signal with another value']);
  });
});

it('refuses a signal for an item past the end of its list', () => {
  const reviews = saga().each('e', { saga: asking, items: () => [1, 2] });
  expect(refusalsOf(play(reviews, { signals: [[1, 'e/2/w']] }))).toEqual([
    '1 ConflictError: "e/2/w" takes no signal: "e" has only 2 items',
  ]);
});
