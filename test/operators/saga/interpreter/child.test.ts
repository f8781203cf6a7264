import { of } from 'rxjs';
import { InvalidInputError, runSaga } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { advance, raise, resolveAfter, useFakeClock } from '../../../support/timeline.js';
import { diagram, failing, play, saga } from '../play.js';
import { slow, step, trace } from '../trace.js';

const input = () => 'given';
const pair = saga().step('m', slow(1)).step('n', slow(2, 2));
const around = (child: object) => saga().step('a', slow(1)).child('c', { saga: child, input });
const legend = { a: 'a', b: 'b', c: 'c', m: 'c/m', n: 'c/n' };

// prettier-ignore
describe('a child', () => {
  it('runs its steps in its place', () => {
    const { of } = diagram(around(pair).step('b', slow(4)), {
      legend,
      stepExpanded:  '-c',
      stepCompleted: '-am-(nc)b',
    });
    expect(of('stepExpanded')).toMatchObject([{ count: 1, steps: ['m', 'n'] }]);
  });

  it('is undone at its place in the reverse order', () => void diagram(around(pair).step('b', failing(1)), {
    legend,
    compensationStarted:   '-----bn-ma',
    compensationCompleted: '------b-nma',
    failed:                '----------i',
  }));

  it("fails with its step's error, which is the execution's, and undoes only what started", () => {
    const { of, ending } = diagram(around(saga().step('m', failing(2)).step('n', slow(1))).step('b', slow(1)), {
      legend,
      stepFailed:          '---(mc)',
      compensationStarted: '---ma',
    });
    for (const { error } of of('stepFailed')) expect(error).toBe(ending().error);
  });

  it('lets its running step finish on a cancel, and starts no other', () => {
    const { of } = diagram(around(saga().step('m', slow(4)).step('n', slow(1))), {
      legend,
      cancelAt: 2,
      stepFailed:          '-----c',
      compensationStarted: '-----ma',
      cancelled:           '-------i',
    });
    expect(of('stepFailed')[0].error.name).toBe('CancelledError');
  });

  it('has completed if its last step finishes after a cancel, and is undone all the same', () => {
    const { stepsOf, ending } = play(around(pair), { cancelAt: 3 });
    expect([stepsOf('stepCompleted'), stepsOf('compensationCompleted'), ending().type])
      .toEqual([['a', 'c/m', 'c/n', 'c'], ['c/n', 'c/m', 'a'], 'cancelled']);
  });

  it('in a group goes on while a sibling runs, and is undone as one, by when it settled', () => {
    diagram(saga().parallel((group) => group.child('c', { saga: pair, input }).step('a', slow(2))).step('b', failing(1)), {
      legend: { a: 'a', b: 'b', m: 'c/m', n: 'c/n' },
      stepCompleted:       '-man',
      compensationStarted: '----bn-ma',
    });
  });
});

describe("a child's steps", () => {
  it('see its own input and outputs, and the parent gets theirs', () => {
    const echo = { execute: ({ input, outputs }) => ({ input, outputs: { ...outputs } }) };
    const child = {
      saga: saga()
        .step('m', { execute: () => 'M' })
        .step('n', echo),
      input: ({ input, outputs }) => input + outputs.a,
    };
    const { of, ending } = play(
      saga()
        .step('a', { execute: () => 'A' })
        .child('c', child)
        .step('b', echo),
    );
    const c = { m: 'M', n: { input: 'iA', outputs: { m: 'M' } } };
    expect(ending().outputs).toEqual({ a: 'A', c, b: { input: 'i', outputs: { a: 'A', c } } });
    expect(of('stepCompleted').find((event) => event.step === 'c')).toMatchObject({
      output: c,
      input: 'i',
      saga: 'test',
    });
  });

  it('have their path in every context and key', () => {
    const seen: string[] = [];
    const note = ({ path, executionId, idempotencyKey, executeKey }: any) =>
      seen.push([executionId, path, idempotencyKey, executeKey].filter(Boolean).join(' '));
    const leaf = saga().step('m', { when: note, execute: note, onComplete: note, compensate: note });
    const rounds = saga().repeat('r', { saga: leaf, next: (context) => (context.index ? undefined : note(context)) });
    const items = saga().each('e', { saga: rounds, items: (context) => [note(context)] });
    play(saga().child('c', { saga: items, input: note }).step('b', failing(1)));
    expect(seen.map((line) => line.replaceAll(/ x\/[\w-]+/g, ' x/…'))).toEqual([
      'x c',
      'x c/e',
      'x c/e/0/r',
      'x c/e/0/r/0/m',
      'x c/e/0/r/0/m x/…/c/e/0/r/0/m',
      'x c/e/0/r/0/m x/…/c/e/0/r/0/m',
      'x c/e/0/r/0/m x/…/c/e/0/r/0/m/compensate x/…/c/e/0/r/0/m',
    ]);
  });

  it('are compensated with their own input and output, and the error of the whole', () => {
    const compensate = vi.fn();
    const { ending } = play(around(saga().step('m', { execute: () => 'M', compensate })).step('b', failing(1)));
    expect(compensate.mock.calls).toMatchObject([[{ input: 'given', output: 'M', error: ending().error }]]);
  });

  it('may be none', () => {
    expect(play(around(saga())).ending().outputs.c).toEqual({});
  });
});

describe("a child's input", () => {
  const echo = (schema: object) =>
    saga()
      .input(schema)
      .step('m', { execute: ({ input }) => input, compensate: () => {} });

  it('is parsed by its schema', () => {
    expect(play(around(echo(z.string().transform((text) => text.length)))).ending().outputs.c).toEqual({ m: 5 });
  });

  it('fails the child if the schema refuses it, and starts no step', () => {
    const { stepsOf, ending } = play(around(echo(z.number())));
    expect([stepsOf('stepStarted'), stepsOf('stepFailed'), stepsOf('compensationStarted')]).toEqual([
      ['a', 'c'],
      ['c'],
      ['a'],
    ]);
    expect(ending().error).toBeInstanceOf(InvalidInputError);
    expect(ending().error.message).toContain('"c"');
  });

  it.each([
    [() => raise('no input'), /no input/],
    [async () => 1, /"c": input must answer at once/],
  ])('fails the child if it is not given (%#)', (given, message) => {
    const { stepsOf, ending } = play(saga().child('c', { saga: pair, input: given }));
    expect([stepsOf('stepStarted'), stepsOf('stepFailed')]).toEqual([['c'], ['c']]);
    expect(ending().error.message).toMatch(message);
  });

  it('is not asked for if `when` skips the child', () => {
    const { lines } = play(saga().child('c', { saga: pair, input: () => raise('asked'), when: () => false }));
    expect(lines).toEqual(['queued', 'started', 'stepSkipped c', 'completed', 'end']);
  });

  describe('while a schema takes its time', () => {
    useFakeClock();
    const patient = around(echo(z.string().refine(() => resolveAfter(5, true))));

    it('holds the steps back', async () => {
      const { timed } = trace(of('i').pipe(runSaga(patient)));
      await advance(9);
      expect(timed).toContain('6 stepStarted c/m');
    });

    it('starts none after a cancel', async () => {
      const { stepsOf, ending } = trace(of('i').pipe(runSaga(patient, { cancel: resolveAfter(3) })));
      await advance(9);
      expect([stepsOf('stepStarted'), ending().type]).toEqual([['a', 'c'], 'cancelled']);
    });
  });
});

describe('an irreversible step in a child', () => {
  const final = saga().step('m', slow(1, 1, { irreversible: true }));
  const items = () => [1, 2];

  it('makes the whole execution go forward through a cancel', () => {
    expect(play(around(final).step('b', slow(3)), { cancelAt: 3 }).ending()).toMatchObject({
      type: 'completed',
      at: 5,
    });
  });

  it('leaves the execution stuck at a later failure, with nothing undone', () => {
    const { stepsOf, ending } = play(around(final).child('d', { saga: saga().step('n', failing(1)), input }));
    const error = { message: 'A step failed when the execution could no longer roll back: "d/n"' };
    expect([stepsOf('compensationStarted'), ending()]).toMatchObject([[], { reason: 'irreversible', error }]);
  });

  it('changes nothing before it starts', () => {
    const { stepsOf, ending } = play(around(saga().step('n', failing(1)).child('d', { saga: final, input })));
    expect([stepsOf('compensationCompleted'), ending().type]).toEqual([['c/n', 'a'], 'failed']);
  });

  it('is let run in an each of one at a time', () => {
    expect(play(saga().each('e', { saga: final, items }), { cancelAt: 1 }).ending()).toMatchObject({
      type: 'completed',
      at: 2,
    });
  });

  const deep = saga().repeat('r', { saga: around(final), next: input });
  it.each([
    ['in a group', () => saga().parallel((group) => group.child('c', { saga: deep, input }).step('b', step()))],
    ['under maxConcurrent', () => saga().each('c', { saga: deep, items, maxConcurrent: 2 })],
    ['under maxFailures', () => saga().each('c', { saga: deep, items, maxFailures: 1 })],
  ])('is refused %s, however deep it lies', (_, define) => {
    expect(define).toThrow(/"c".*irreversible must be false/);
  });
});
