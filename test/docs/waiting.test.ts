import { lastValueFrom, of } from 'rxjs';
import { runSaga, toOutputs } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import * as example from '../../docs/examples/waiting.js';

describe('the examples of docs/waiting.md', () => {
  it.each([example.testApproval, example.testReadiness, example.testGracePeriod])('pass $name', (test) =>
    expect(test(example.fakeCloud())).resolves.toBeUndefined(),
  );

  it('type a signal with no schema', async () => {
    const signals = () => of({ path: 'verdict' as const, value: { by: 'ada' } });
    const outputs = await lastValueFrom(of(0).pipe(runSaga(example.defineReview(), { signals }), toOutputs()));
    expect(outputs.thank).toBe('Thank you, ada');
  });

  it('take a signal in memory', async () => {
    const cloud = example.fakeCloud();
    const last = await lastValueFrom(example.upgradeInMemory(cloud, of({ by: 'ada' })));
    expect([last.type, cloud.states.get('db')]).toEqual(['completed', 'upgraded by ada']);
  });
});
