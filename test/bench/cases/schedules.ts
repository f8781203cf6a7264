// What 10,000 schedules cost: while none is due, and when all come due at once.
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { Subject } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, type Store } from 'rxjs-juggle/engine';
import { medianTimes, report } from '../harness.js';
import { onPostgres, onSqlite, type Open } from '../seed.js';

const SCHEDULES = 10_000;
const POLLS = 200;
const sagas = [defineSaga('backup').step('a', { execute() {} })];

async function withWorker(store: Store, maxConcurrent: number, period: number, meanwhile: () => Promise<unknown>) {
  const close = new Subject<void>();
  const closed = createEngine({ sagas, store, period })
    .work({ maxConcurrent, close })
    .forEach((event) => assert(!('error' in event), event.type));
  await meanwhile();
  close.next();
  await closed;
}

/** The calls that a worker with nothing to do makes of its store in 200 periods. */
async function idleCalls(store: Store, leftOut?: keyof Store) {
  const calls: ((store: any) => Promise<unknown>)[] = [];
  let polls = 0;
  const noting = Object.entries(store)
    .filter(([, call]) => typeof call === 'function')
    .map(([name, call]) => [
      name,
      (...given: unknown[]) => {
        if (polls < POLLS && name !== leftOut) calls.push((on) => on[name](...given));
        if (name === 'claim') polls++;
        return call(...given);
      },
    ]);
  await withWorker({ ...store, ...Object.fromEntries(noting), changes: undefined }, 1, 10, async () => {
    while (polls < POLLS) await delay(50);
  });
  return async () => {
    for (const call of calls) await call(store);
  };
}

async function measure(title: string, open: Open) {
  console.log(`\n${title}`);
  const [empty, full] = [await open('empty'), await open('filled')];
  const engine = createEngine({ sagas, store: full.store });
  const yearly = { cron: '30 2 1 7 *', timezone: 'Europe/Berlin', saga: 'backup' } as const;
  for (let from = 0; from < SCHEDULES; from += 50) {
    const names = Array.from({ length: 50 }, (_, n) => `cluster-${from + n}`);
    await Promise.all(names.map((name) => engine.schedule(name, { ...yearly, input: { name }, partition: name })));
  }

  const { many, none, never } = await medianTimes({
    many: await idleCalls(full.store),
    none: await idleCalls(empty.store),
    never: await idleCalls(empty.store, 'readSchedules'),
  });
  report('an idle worker, against one with no schedules', many / none, 'times', { atMost: 1.2 });
  report('and against one that never looks for any', many / never, 'times', { atMost: 1.2 });

  await full.seed('update juggle_schedules set next_at = 0');
  const began = performance.now();
  await withWorker(full.store, 10, 1_000, async () => {
    const due = { type: 'due', sagas: ['backup'], except: [], limit: 1 } as const;
    const isDue = async () => (await full.store.readSchedules(due)).schedules.length;
    while (await isDue()) await delay(50);
    report('all are submitted, by one worker that also runs them', (performance.now() - began) / 1_000, 's', {
      atMost: 10,
    });
  });
  assert.equal(
    Object.values(await engine.count()).reduce((sum, count) => sum + count),
    SCHEDULES,
  );
}

await onSqlite((open) => measure('SQLite', open));
await onPostgres((open) => measure('PostgreSQL', open));
