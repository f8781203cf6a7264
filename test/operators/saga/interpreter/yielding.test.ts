import { lastValueFrom, of, timer } from 'rxjs';
import { runSaga } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { saga } from '../play.js';

describe('on the real clock, a cancel gets through', () => {
  /** Work gives up after this many calls, so that a starved cancel fails its test and does not hang it. */
  const PATIENCE = 100_000;
  const AGAIN = new Error('again');
  let calls = 0;
  const throwing = () => {
    if (++calls < PATIENCE) throw AGAIN;
    return true;
  };
  const rejecting = async () => throwing();
  const retrying = (delay?: unknown) => saga().step('a', { execute: rejecting, retry: { delay } });
  const rounds = (round: object) =>
    saga().repeat('r', { saga: round, next: () => (++calls < PATIENCE ? 1 : undefined) });
  const awaiting = saga().step('first', { execute: async () => {} });

  it.each([
    ['retries that reject at once', retrying()],
    ['retries with a delay of 0', retrying(0)],
    ['retries with a delay that answers at once', retrying(() => of(0))],
    ['retries that throw, after a step that was awaited', awaiting.step('a', { execute: throwing, retry: Infinity })],
    ['the retries of a check', saga().poll('p', { check: rejecting, every: 1, retry: Infinity })],
    ['checks with no time between them', saga().poll('p', { check: () => ++calls >= PATIENCE, every: 0 })],
    ['rounds of steps that resolve at once', rounds(rounds(awaiting))],
  ])('%s', async (_, definition) => {
    calls = 0;
    const ending = await lastValueFrom(of('i').pipe(runSaga(definition, { cancel: timer(1) })));
    expect(ending.type).toBe('cancelled');
    expect(calls).toBeLessThan(PATIENCE);
  });

  it('work that is wholly synchronous, once there has been very much of it', async () => {
    calls = -10 * PATIENCE;
    const definition = saga().poll('p', { check: throwing, every: 1, retry: Infinity });
    const ending = await lastValueFrom(of('i').pipe(runSaga(definition, { cancel: timer(1) })));
    expect(ending.type).toBe('cancelled');
  });
});
