import { TimeoutError } from 'rxjs';
import { CancelledError, DeadlineError } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { decodeError, encodeError } from '../../../src/engine/encoding/storedError.js';

const namesake = (name) => Object.assign(new Error('of another library'), { name });
const stored = (error) => decodeError(JSON.parse(JSON.stringify(encodeError(error))));
const errorClasses = async () =>
  Object.entries({ ...(await import('rxjs-juggle')), ...(await import('rxjs-juggle/engine')) }).filter(
    ([, exported]) => exported.prototype instanceof Error,
  );

describe('an error of ours', () => {
  it('is known by its class in another copy of the package, and by no other', async () => {
    const ours = await errorClasses();
    vi.resetModules();
    const theirs = await errorClasses();
    expect(ours.length).toBeGreaterThan(10);
    for (const [name, errorClass] of theirs) {
      const knownAs = (error) => ours.filter(([, it]) => error instanceof it).map(([known]) => known);
      expect(ours.map(([, it]) => it)).not.toContain(errorClass);
      expect(knownAs(Object.create(errorClass.prototype))).toEqual([name]);
      expect(knownAs(namesake(name))).toEqual([]);
    }
  });

  it("is not taken for one of a user's subclass", () => {
    class Mine extends CancelledError {}
    const answers = [
      new Mine() instanceof Mine,
      new Mine() instanceof CancelledError,
      new CancelledError() instanceof Mine,
    ];
    expect(answers).toEqual([true, true, false]);
  });

  it.each([CancelledError, DeadlineError, TimeoutError])(
    'keeps its class in the store, and a namesake gains none (%#)',
    (errorClass) => {
      const { name } = new errorClass();
      expect(stored(new errorClass())).toBeInstanceOf(errorClass);
      expect(stored(namesake(name))).not.toBeInstanceOf(errorClass);
      expect(stored(namesake(name)).name).toBe(name);
    },
  );
});
