import { NEVER } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { play, saga } from '../play.js';
import { failAfter, step } from '../trace.js';

const broken = (more = {}) => step({ execute: () => failAfter(1), compensate: () => failAfter(1), ...more });
const failuresOf = (definition: any) =>
  play(definition).events.flatMap(({ type, at, attempts }) =>
    /^(step|compensation)Failed/.test(type) ? `${type} at ${at}, after ${attempts}` : [],
  );

describe('a compensation', () => {
  it("has its step's count and delay", () => {
    expect(failuresOf(saga().step('a', broken({ retry: { count: 2, delay: 10 } })))).toEqual([
      'stepFailed at 23, after 3',
      'compensationFailed at 46, after 3',
    ]);
  });

  it("does not have its step's when", () => {
    expect(failuresOf(saga().step('a', broken({ retry: { count: 1, when: () => false } })))).toEqual([
      'stepFailed at 1, after 1',
      'compensationFailed at 3, after 2',
    ]);
  });

  it('does not have a retry without end, nor a timeout', () => {
    const step = broken({ retry: { when: () => false }, timeout: 5, compensate: () => failAfter(50) });
    expect(failuresOf(saga().step('a', step))[1]).toBe('compensationFailed at 51, after 1');
  });

  it.each([
    [{ retry: 0 }, 1],
    [{ retry: 1 }, 2],
    [{ timeout: 100 }, 4],
  ])('with the compensateConfig %j makes %i attempts', (compensateConfig, attempts) => {
    expect(failuresOf(saga().step('a', broken({ retry: 3, compensateConfig })))[1]).toMatch(`after ${attempts}`);
  });
});

describe('stepDefaults', () => {
  it('reach steps, their compensations, polls and the members of a group', () => {
    const start = saga({ stepDefaults: { retry: 1, timeout: 5 } });
    const hanging = broken({ execute: () => NEVER });

    expect(failuresOf(start.parallel((group: any) => group.step('a', hanging)))).toEqual([
      'stepFailed at 10, after 2',
      'compensationFailed at 12, after 2',
    ]);
    expect(failuresOf(start.poll('a', { check: () => NEVER, every: 1 }))).toEqual(['stepFailed at 10, after 2']);
  });

  it("give way to a node's own options, one by one", () => {
    const start = saga({ stepDefaults: { retry: 5, timeout: 5, compensateConfig: { retry: 2, timeout: 50 } } });
    const own = { retry: 0, timeout: undefined, compensateConfig: { timeout: 7 } };

    expect(failuresOf(start.step('a', { execute: () => NEVER, compensate: () => NEVER, ...own }))).toEqual([
      'stepFailed at 5, after 1',
      'compensationFailed at 26, after 3',
    ]);
  });

  it('do not reach into a child', () => {
    const child = { saga: saga().step('b', broken()), input: () => 0 };
    expect(failuresOf(saga({ stepDefaults: { retry: 5 } }).child('a', child))[0]).toBe('stepFailed at 1, after 1');
  });

  it.each([
    [7, 'defineSaga: stepDefaults must be an object'],
    [{ retry: -1 }, 'Saga "s", stepDefaults: retry must be'],
    [{ compensateConfig: { timeout: 0 } }, 'Saga "s", stepDefaults, compensateConfig: timeout must be'],
  ])('are refused at once as %j', (stepDefaults: any, message) => {
    expect(() => defineSaga('s', { stepDefaults })).toThrow(message);
  });
});
