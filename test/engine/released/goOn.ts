// Runs in Node and in the browser, so it only reports what it saw.
import { firstValueFrom, lastValueFrom, Subject } from 'rxjs';
import { createEngine, type Store } from 'rxjs-juggle/engine';
import { createCodec, defineSagas } from '../../fixtures/release-0.2.0/sagas.js';

export { indexedDbStore } from 'rxjs-juggle/indexeddb';

const APPROVAL = new Map([['by', 'ann']]);

/** Takes every execution that version 0.2.0 left in `store` as far as it can go. */
export async function goOn(store: Store) {
  const calls: Record<string, string[]> = {};
  const changedKeys: string[] = [];
  const sagas = defineSagas((callback, { executionId, path, input, index, idempotencyKey, executeKey }) => {
    if (callback === 'due') return 0;
    if (callback === 'next') return index < 2 ? index : undefined;
    (calls[executionId] ??= []).push(`${callback} ${path}`);
    const key = executeKey ?? idempotencyKey;
    if (callback !== 'check' && key !== `${executionId}/${path}`) changedKeys.push(key);
    return callback === 'check' ? 'ready' : input;
  });
  const engine = createEngine({ sagas: Object.values(sagas), store, codec: createCodec(), period: 50 });
  const ending = (id: string) => lastValueFrom(engine.watch(id));

  const before = Object.fromEntries((await engine.list()).executions.map((it) => [it.id, it]));
  const settings = { limits: await engine.limits(), schedules: (await engine.schedules()).schedules };
  const skipping = settings.schedules.find(({ name }) => name === 'busy')?.lastExecutionId;
  const blocked = ['behind', 'behind-stuck', 'quota-second'].filter((id) => id in before);

  const close = new Subject<void>();
  const closed = lastValueFrom(engine.work({ maxConcurrent: 30, close }));
  await Promise.all(['pending', 'signalled', 'sealed-signalled'].map(ending));
  const blockedBy = await Promise.all(blocked.map(async (id) => [id, (await engine.get(id))!.blockedBy]));

  await engine.resume('stuck');
  for (const id of ['awaiting', 'mid-each', 'polling', 'retrying']) await engine.signal(id, 'approval', APPROVAL);
  for (const id of ['quota-first', 'quota-second', 'sealed-awaiting', skipping]) {
    if (id && id in before) await engine.signal(id, 'go', 'hunter2');
  }
  const ids = Object.keys(before).filter((id) => id !== skipping);
  await Promise.all(ids.filter((id) => id !== 'asleep' && id !== 'delayed').map(ending));

  const ticks: Record<string, unknown> = {};
  for (const { name, lastExecutionId } of settings.schedules.filter((it) => it.name !== 'yearly')) {
    const latest = async () => (await engine.schedules()).schedules.find((it) => it.name === name)!.lastExecutionId;
    while ((await latest()) === lastExecutionId) await new Promise((resolve) => setTimeout(resolve, 20));
    ticks[name] = (await firstValueFrom(engine.watch((await latest())!))).input;
  }
  close.next();
  await closed;

  const after = Object.fromEntries(await Promise.all(ids.map(async (id) => [id, await engine.get(id)])));
  return {
    courses: Object.fromEntries(ids.map((id) => [id, [before[id].status, calls[id] ?? [], after[id].status]])),
    before: Object.fromEntries(ids.map((id) => [id, JSON.parse(JSON.stringify(before[id]))])),
    blockedBy: Object.fromEntries(blockedBy),
    changedKeys,
    settings,
    ticks,
    values: {
      note: after.discarded.note,
      approval: [...after.signalled.outputs.approval],
      sealedOutputs: ['completed', 'awaiting', 'signalled'].map((it) => after[`sealed-${it}`].outputs),
      sealedError: after['sealed-failed'].error.message,
    },
  };
}

/** Makes an IndexedDB database from a dump of its tables. */
export function restore(name: string, { version, tables }: { version: number; tables: Record<string, any> }) {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const [table, { keyPath, indexes, rows }] of Object.entries(tables)) {
      const created = request.result.createObjectStore(table, { keyPath });
      for (const [index, path] of Object.entries<string>(indexes)) created.createIndex(index, path);
      for (const [key, value] of rows) created.put(value, keyPath ? undefined : key);
    }
  };
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result.close());
    request.onerror = () => reject(request.error);
  });
}
