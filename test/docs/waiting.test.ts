import { lastValueFrom, of } from 'rxjs';
import { runSaga, toOutputs } from 'rxjs-juggle';
import { testEngine } from 'rxjs-juggle/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import * as example from '../../docs/examples/waiting.js';

describe('the examples of docs/waiting.md', () => {
  it.each([example.testApproval, example.testReadiness, example.testGracePeriod])('pass $name', (test) =>
    expect(test(example.fakeCloud())).resolves.toBeUndefined(),
  );

  it('keep a rate', async () => {
    const cloud = example.fakeCloud();
    const { engine, advance, close } = testEngine({ sagas: [example.defineRestart(cloud)] });
    onTestFinished(close);
    for (let n = 0; n < 60; n++) await engine.submit('restart', `db${n}`);
    await advance(999);
    expect(cloud.states.size).toBeLessThanOrEqual(50);
    await advance(2_000);
    expect(await engine.count()).toMatchObject({ completed: 60 });
  });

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
