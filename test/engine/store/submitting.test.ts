import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import Database from 'libsql';
import { memoryStore, type Store } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { append, claim, expectClaim, moveTo, read, setLimit, submit } from '../../../src/testing/store/calls.js';
import {
  ALL,
  definition,
  execution,
  idsOf,
  LONG,
  numbered,
  scheduleContent,
  summary,
} from '../../../src/testing/store/fixtures.js';

/** Each makes a new database, and gives a way for one more process to open it. */
const databases: Record<string, () => () => Store> = {
  'in memory'() {
    const store = memoryStore();
    return () => store;
  },
  'on SQLite'() {
    const folder = mkdtempSync(join(tmpdir(), 'juggle-submitting-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    return () => sqliteStore(new Database(join(folder, 'store.db')));
  },
};

describe.each(Object.entries(databases))('%s', (_where, newDatabase) => {
  const processes = (count: number) => Array.from({ length: count }, newDatabase());

  it('a failover behind 5,000 backups waits only for the one in its partition', async () => {
    const [store] = processes(1);
    await store.create(numbered('backup', 5_000).map((id) => execution(id, { partition: id })));
    await submit(store, ['failover'], { partition: 'backup04321', priority: 10 });

    await expectClaim(store, 'at first', ['backup04321', 'backup00000'], { limit: 2 });
    await moveTo(store, 'backup04321', 'completed');
    await expectClaim(store, 'after that backup', ['failover'], { limit: 1 });
  });

  it('eight workers that race under a limit of 1 never run two, while higher priorities arrive', async () => {
    const stores = processes(8);
    await setLimit(stores[0], { maxActive: 1 });
    await stores[0].create(numbered('e', 450).map((id) => execution(id)));
    let [running, most, finished] = [0, 0, 0];

    const work = async (store: Store, worker: number) => {
      while (finished < 500) {
        for (const { id, epoch, seq } of await claim(store, { worker: `w${worker}` })) {
          most = Math.max(most, ++running);
          await (finished < 50 ? submit(store, [`urgent${finished}`], { priority: finished + 1 }) : turn());
          running--;
          finished++;
          await append(store, id, epoch, seq, { summary: summary('completed') });
        }
        await turn();
      }
    };
    await Promise.all(stores.map(work));
    expect(most).toBe(1);
    expect(await stores[0].count({}, 1_000)).toMatchObject({ completed: 500, pending: 0 });
  });

  it('the holder of the only permit may freeze past its lease and thaw, and the limit stays 1', async () => {
    const [frozen, other] = processes(2);
    await setLimit(other, { maxActive: 1 });
    const ids = numbered('e', 10);
    await submit(other, ids);

    for (const id of ids) {
      await expectClaim(frozen, 'before the freeze', [id], { lease: -1 });
      await expectClaim(other, 'that takes over', [id], { worker: 'second' });
      expect(await append(frozen, id, 1, 1, { summary: summary('completed') })).toBe('fenced');
      await frozen.moveLeases([{ id, epoch: 1 }], undefined);
      await expectClaim(frozen, 'after the thaw', []);
      await moveTo(other, id, 'completed');
    }
    expect(await other.listLimits()).toMatchObject([{ active: 0 }]);
  });

  it('one claim gets past 50,000 of an owner at its limit, which then go on in order', async () => {
    const [store] = processes(1);
    await setLimit(store, { maxActivePerOwner: 1 });
    await store.create(numbered('ann', 50_000).map((id) => execution(id, { owner: 'ann' })));
    await expectClaim(store, 'at first', ['ann00000'], { limit: 1 });
    await submit(store, ['bob'], { owner: 'bob' });

    await expectClaim(store, 'behind the backlog', ['bob'], { limit: 1 });
    await moveTo(store, 'ann00000', 'completed');
    await expectClaim(store, 'once there is room', ['ann00001']);
  });

  it('owners get exactly what their limits and the order allow, whatever came before', () => {
    const step = fc.oneof(
      {
        weight: 4,
        arbitrary: fc.record({
          owner: fc.constantFrom('ann', 'bob'),
          version: fc.constantFrom(1, 2),
          priority: fc.nat(2),
        }),
      },
      {
        weight: 3,
        arbitrary: fc.record({
          versions: fc.subarray([1, 2], { minLength: 1 }),
          wanted: fc.integer({ min: 1, max: 3 }),
        }),
      },
      { weight: 2, arbitrary: fc.record({ ending: fc.nat(5) }) },
      {
        weight: 1,
        arbitrary: fc.record({ maxActive: fc.constantFrom(undefined, 3), maxActivePerOwner: fc.constantFrom(1, 2, 2) }),
      },
    );
    const [store] = processes(1);
    let sagas = 0;

    const property = fc.asyncProperty(fc.array(step, { minLength: 60, maxLength: 60 }), async (steps) => {
      const saga = `saga${sagas++}`;
      const unfinished: { id: string; owner: string; version: number; priority: number; active?: true }[] = [];
      let limits: { maxActive?: number; maxActivePerOwner: number } = { maxActivePerOwner: 1 };
      await setLimit(store, { saga, ...limits });

      for (const [index, given] of steps.entries()) {
        if ('owner' in given) {
          unfinished.push({ id: `${saga}-${index}`, ...given });
          await submit(store, [`${saga}-${index}`], { saga, ...given });
        } else if ('ending' in given) {
          for (const { id } of unfinished.splice(given.ending, 1)) await moveTo(store, id, 'cancelled');
        } else if ('maxActive' in given) {
          await setLimit(store, { saga, ...(limits = given) });
        } else {
          const expected: string[] = [];
          for (const next of [...unfinished].sort((a, b) => b.priority - a.priority)) {
            const active = unfinished.filter((one) => one.active);
            if (next.active || !given.versions.includes(next.version) || expected.length === given.wanted) continue;
            if (active.length >= (limits.maxActive ?? Infinity)) continue;
            if (active.filter(({ owner }) => owner === next.owner).length >= limits.maxActivePerOwner) continue;
            next.active = true;
            expected.push(next.id);
          }
          const sagas = given.versions.map((version) => definition(saga, version));
          expect(idsOf(await claim(store, { sagas, limit: given.wanted }))).toEqual(expected);
        }
      }
    });
    return fc.assert(property, { seed: 1, numRuns: 30, endOnFailure: true });
  });

  it('a tick runs once, though its execution is pruned before the slowest of five workers writes', async () => {
    const stores = processes(5);
    await stores[0].writeSchedules([{ name: 'nightly', revision: undefined, content: scheduleContent() }]);
    const due = { type: 'due', sagas: ['order'], except: [], limit: 9 } as const;
    const seen = await Promise.all(stores.map((store) => store.readSchedules(due)));

    const answers = [];
    for (const [index, store] of stores.entries()) {
      const { now, schedules } = seen[index];
      const tick = {
        ...schedules[0],
        content: scheduleContent({ nextAt: now + LONG }),
        execution: execution('tonight'),
      };
      answers.push(...(await store.writeSchedules([tick])));
      if (await read(store, 'tonight')) await moveTo(store, 'tonight', 'completed');
      await store.prune({ finishedBefore: ALL }, 9);
    }
    expect(answers).toEqual(['ok', 'stale', 'stale', 'stale', 'stale']);
  });
});
