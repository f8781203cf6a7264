import Database from 'libsql';
import type { Store } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { describe, expect, it } from 'vitest';

describe("sqliteStore's connection", () => {
  it.each<[string, (store: Store) => Promise<unknown>]>([
    ['read', (store) => store.read([{ id: 'a' }])],
    ['write', (store) => store.send([{ type: 'cancel', id: 'a' }])],
  ])('lets the event loop turn during a %s', async (_name, call) => {
    const store = sqliteStore(new Database(':memory:'));
    await call(store);

    let hasTurned = false;
    setImmediate(() => (hasTurned = true));
    await call(store);
    expect(hasTurned).toBe(true);
  });
});
