import { testEngine } from 'rxjs-juggle/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { defineProvision, OutOfCapacityError } from '../../docs/examples/holding.js';

it('the example of holding keeps a cluster through a bug, and removes one that cannot boot', async () => {
  const cloud = { create: vi.fn(async () => {}), remove: vi.fn(async () => {}), boot: vi.fn(async () => {}) };
  cloud.boot.mockRejectedValueOnce(new TypeError('bug')).mockRejectedValueOnce(new OutOfCapacityError());
  const { engine, advance, close } = testEngine({ sagas: [defineProvision(cloud)] });
  onTestFinished(close);
  for (const id of ['kept', 'removed']) {
    await engine.submit('provision', id, { id });
    await advance();
  }
  await engine.resume('kept');
  await advance();
  expect([(await engine.get('kept'))?.status, cloud.remove.mock.calls]).toEqual(['completed', [['removed']]]);
});
