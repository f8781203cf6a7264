import { take, tap, timer } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { raise } from '../../../support/timeline.js';
import { play, saga } from '../play.js';

describe('a snapshot shows', () => {
  it('the attempts and last error of a compensation that is retrying', () => {
    const compensate = ({ attempt }: any) => attempt < 3 && raise(`busy ${attempt}`);
    const { snapshotAt, of } = play(
      saga().step('a', { execute: () => raise('boom'), compensate, compensateConfig: { retry: { delay: 5 } } }),
    );
    expect(of('compensationRetrying')).toMatchObject([
      { step: 'a', attempt: 2, error: { message: 'busy 1' }, wakeAt: 5 },
      { step: 'a', attempt: 3, error: { message: 'busy 2' }, wakeAt: 10 },
    ]);
    expect(snapshotAt(7).steps).toMatchObject([
      { status: 'compensating', compensationAttempts: 3, compensationError: { message: 'busy 2' } },
    ]);
    expect(snapshotAt().steps).toMatchObject([{ status: 'compensated', compensationError: undefined }]);
  });

  it("a step's latest fraction, which may fall where the percent does not", () => {
    const execute = ({ progress }: any) =>
      timer(0, 2).pipe(
        take(3),
        tap((nth) => progress([0.5, 0.25, 1][nth])),
      );
    const { snapshotAt } = play(saga().step('a', { execute }));
    expect([1, 3].map(snapshotAt)).toMatchObject([
      { percent: 50, steps: [{ fraction: 0.5 }] },
      { percent: 50, steps: [{ fraction: 0.25 }] },
    ]);
  });
});
