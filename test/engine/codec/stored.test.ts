import { randomBytes } from 'node:crypto';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, memoryStore, type Store } from 'rxjs-juggle/engine';
import { expect, it, vi } from 'vitest';
import { createEncryptingEngine } from '../../../docs/examples/secrets.js';
import fixture from '../../fixtures/sealed-1/store.json';
import { withKeys } from './keys.js';

const sagas = [defineSaga('job').step('a', { execute() {} })];

it('opens a log, a signal, a summary and a schedule as they were first sealed', async () => {
  const { execution, schedule } = fixture;
  const stored = { declinedBy: [], ...execution };
  const store = { ...memoryStore(), read: async () => [stored], list: async () => [stored] } as unknown as Store;
  const waiting = defineSaga('job').waitFor('code', {});
  const engine = createEngine({ sagas: [waiting], store, codec: withKeys('2027', '2026') });

  const error = { message: 'declined' };
  expect(await engine.get('x')).toMatchObject({ input: 'open sesame', outputs: { code: 'hunter2' }, error });
  expect((await engine.list()).executions).toMatchObject([{ error }]);
  await expect(engine.signal('x', 'code', 'hunter2')).resolves.not.toThrow();

  const scheduled = memoryStore();
  await scheduled.writeSchedules([{ name: schedule.name, revision: undefined, content: { ...schedule, nextAt: 0 } }]);
  const ticking = createEngine({ sagas, store: scheduled, codec: withKeys('2026') });
  const worker = ticking.work({ maxConcurrent: 1 }).subscribe();
  const id = await vi.waitUntil(async () => (await ticking.list()).executions[0]?.id, { timeout: 30_000 });
  worker.unsubscribe();
  expect((await ticking.get(id))!.input).toBe('by night');
});

it("encrypts as the manual's example does", async () => {
  const store = memoryStore();
  const env = { KEY_2027: randomBytes(32).toString('base64'), KEY_2026: randomBytes(32).toString('base64') };
  const engine = createEncryptingEngine(sagas, store, env);
  const { id } = await engine.submit('job', 'hunter2');
  expect((await engine.get(id))!.input).toBe('hunter2');
  await expect(createEngine({ sagas, store }).get(id)).rejects.toThrow('this engine has none');
});
