import { of, timer } from 'rxjs';
import { defineSaga, defineStep, InvalidInputError, runSaga } from 'rxjs-juggle';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { advance, hang, raise, resolveAfter, useFakeClock } from '../../../support/timeline.js';
import { step, trace } from '../trace.js';

useFakeClock();

const stepsOf = (saga: any) => trace(of(0).pipe(runSaga(saga))).stepsOf('stepCompleted');
const saga: any = defineSaga('s');

describe('defineSaga', () => {
  it('keeps its name and version', () => {
    const defined = defineSaga('s', { version: 3 }).input().step('a', step());
    expect([defined.name, defined.version, saga.version]).toEqual(['s', 3, 1]);
    expect(trace(of(0).pipe(runSaga(defined))).events[0]).toMatchObject({ saga: 's', version: 3, steps: ['a'] });
  });

  it('gives a new saga at each call, so that definitions can branch', () => {
    const base = saga.step('a', step());
    const left = base.step('b', step());
    const right = base.step('c', step()).step('b', step());
    const longer = left.parallel((group: any) => group.step('c', step()));
    expect([saga, base, left, right, longer].map((it) => stepsOf(it).join(''))).toEqual(['', 'a', 'ab', 'acb', 'abc']);
  });

  it('cannot be changed afterwards', () => {
    const config = { execute: () => 1 };
    const defined = saga.step('a', config);
    config.execute = () => 2;
    const { events, ending } = trace(of(0).pipe(runSaga(defined)));
    expect(ending().outputs).toEqual({ a: 1 });
    expect(() => (defined.name = 'other')).toThrow(TypeError);
    expect(() => events[0].steps.push('b')).toThrow(TypeError);
  });

  it('takes names that objects also have', () => {
    expect(stepsOf(saga.step('constructor', step()).step('é 1', step()))).toEqual(['constructor', 'é 1']);
  });

  const aStepName =
    'Saga "s": a step name must be non-empty, well-formed text with no "/" or NUL, other than "__proto__", but is';
  it.each([
    [() => defineSaga(''), 'defineSaga: name must be a non-empty string, but is ""'],
    [() => defineSaga('s', { version: 0 }), 'defineSaga: version must be an integer of at least 1'],
    [() => defineSaga('s', { version: Infinity }), 'and finite, but is Infinity'],
    [() => saga.input({ parse() {} }), 'Saga "s": input must be a Standard Schema'],
    [() => saga.input(null), 'Saga "s": input must be a Standard Schema, but is null'],
    [() => saga.input({ '~standard': {} }), 'Saga "s": input must be a Standard Schema'],
    [() => saga.step('', step()), `${aStepName} ""`],
    [() => saga.step('a/b', step()), `${aStepName} "a/b"`],
    [() => saga.step('__proto__', step()), `${aStepName} "__proto__"`],
    [() => saga.step('a\0', step()), aStepName],
    [() => saga.step('a\ud800', step()), aStepName],
    [() => defineSaga('s', { removed: 'a' as never }), 'defineSaga: removed must be an array of names'],
    [() => saga.step(1, step()), `${aStepName} 1`],
    [() => saga.step('a', step()).step('a', step()), 'Saga "s": a step name must be unique, but is "a"'],
    [() => saga.step('a', step()).parallel((it: any) => it.step('a', step())), 'must be unique, but is "a"'],
    [() => saga.step('a', () => {}), 'Saga "s", step "a": the options must be an object, but is a function'],
    [() => saga.parallel([]), 'Saga "s": the argument of parallel must be a function, but is an array'],
    [() => saga.parallel(() => {}), `Saga "s": the result of parallel's callback must be the group, but is undefined`],
    [
      () => saga.parallel((it: any) => it.step('a', step({ irreversible: true }))),
      'Saga "s", step "a": irreversible must be false in a parallel group, but is true',
    ],
    [
      () => saga.step('a', step({ compensateConfig: { timeout: -1 } })),
      'Saga "s", step "a", compensateConfig: timeout must be more than 0 milliseconds, but is -1',
    ],
  ])('refuses a bad definition (%#)', (define, message) => {
    expect(define).toThrow(message);
  });

  it.each([
    ['execute', undefined],
    ['when', true],
    ['beforeExecute', 1],
    ['onComplete', 1],
    ['compensate', null],
    ['compensateConfig', 3],
    ['weight', -1],
    ['weight', NaN],
    ['weight', Infinity],
    ['weight', null],
    ['interruptible', 1],
    ['irreversible', 1],
    ['timeout', 0],
    ['retry', -1],
    ['abortGrace', -1],
  ])('refuses a step with %s: %s', (option, value) => {
    const message = new RegExp(`^Saga "s", step "a": ${option} must be .+, but is ${value}$`);
    expect(() => saga.step('a', step({ [option]: value }))).toThrow(message);
  });
});

it('defineStep gives back its step, in both forms', () => {
  const shared = step();
  expect(defineStep(shared)).toBe(shared);
  expect(defineStep()(shared)).toBe(shared);
});

describe('an input schema', () => {
  const echo = (schema: any) => saga.input(schema).step('echo', { execute: ({ input }: any) => [input] });
  const custom = (validate: (value: any) => unknown) => ({ '~standard': { version: 1, validate } });
  const length = async (text: string) => text.length;

  it.each([
    ['zod', z.object({ items: z.array(z.string().transform((it) => it.length)) })],
    ['zod, async', z.object({ items: z.array(z.string().transform(length)) })],
    [
      'valibot',
      v.object({
        items: v.array(
          v.pipe(
            v.string(),
            v.transform((it) => it.length),
          ),
        ),
      }),
    ],
    ['valibot, async', v.objectAsync({ items: v.arrayAsync(v.pipeAsync(v.string(), v.transformAsync(length))) })],
  ])('from %s gives steps what it parsed, and fails what it refuses', async (_, schema) => {
    const [good, bad] = [{ items: ['abc'] }, { items: ['abc', 5] }];
    const { events, ending, of: all } = trace(of(bad, good).pipe(runSaga(echo(schema))));
    await advance(0);
    expect(events.filter(({ input }) => input === bad).map(({ type }) => type)).toEqual(['queued', 'failed']);
    expect(ending().error).toBeInstanceOf(InvalidInputError);
    expect(ending().error).toMatchObject({ name: 'InvalidInputError', issues: [{ path: ['items', 1] }] });
    expect(ending().error.message).toMatch(/^Saga "s" refused its input: items\.1: Invalid/);
    expect(all('completed')).toMatchObject([{ input: good, outputs: { echo: [{ items: [3] }] } }]);
  });

  it('needs no promise if it makes none', () => {
    expect(trace(of(undefined).pipe(runSaga(echo(z.number().default(4))))).ending().outputs).toEqual({ echo: [4] });
  });

  it('does not wait for an input that is itself work', () => {
    const input = hang();
    expect(trace(of(input).pipe(runSaga(echo(custom((value) => ({ value })))))).ending().outputs.echo[0]).toBe(input);
  });

  it('names the first five issues, and keeps all', () => {
    const issues = ['a', 'b', 'c', 'd', 'e', 'f'].map((message, n) => ({
      message,
      path: n === 1 ? [Symbol('k')] : undefined,
    }));
    const { error } = trace(of(0).pipe(runSaga(echo(custom(() => ({ issues })))))).ending();
    expect(error.message).toBe('Saga "s" refused its input: a; Symbol(k): b; c; d; e');
    expect(error.issues).toHaveLength(6);
  });

  it.each([
    ['throws', () => raise('boom')],
    ['rejects', async () => raise('boom')],
    ['gives nothing', () => undefined],
    ['gives false', () => false],
  ])('fails the execution if it %s', async (_, validate) => {
    const { events } = trace(of(0).pipe(runSaga(echo(custom(validate)))));
    await advance(0);
    expect(events.map(({ type }) => type)).toEqual(['queued', 'failed']);
  });

  it.each([{ value: 1 }, { issues: [] }])(
    'holds its slot until a cancel, which its late answer does not undo',
    async (answer) => {
      const slowly = echo(custom((value) => (value === 1 ? resolveAfter(50, answer) : { value })));
      const cancelWhen = (input: unknown) => (input === 1 ? timer(5) : undefined);
      const { endings, of: all } = trace(of(1, 2).pipe(runSaga(slowly, { cancelWhen })));
      await advance(50);
      expect(endings()).toEqual(['1 cancelled', '2 completed']);
      expect(all('started')).toMatchObject([{ input: 2, at: 5 }]);
    },
  );

  it('is named in the error when it gives no result', () => {
    const { error } = trace(of(0).pipe(runSaga(echo(custom(() => true))))).ending();
    expect(error.message).toBe('Saga "s": the result of its schema must be an object, but is true');
  });
});
