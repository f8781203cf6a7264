// What a pause, a subscription and `keep` cost the executions beside them, on PostgreSQL. SCALE=0.1 runs a tenth of each.
import assert from 'node:assert/strict';
import { defineSaga, type Saga } from 'rxjs-juggle';
import { createEngine } from 'rxjs-juggle/engine';
import { fiveSteps, inOneProcess } from '../callers.js';
import { medianTimes, report } from '../harness.js';
import { insertExecutions, onPostgres, type Open, type Seedable } from '../seed.js';

const SCALE = Number(process.env.SCALE ?? 1);
const [EXECUTIONS, BACKLOG, EXPIRED] = [2_000 * SCALE, 100_000 * SCALE, 1_000_000 * SCALE];
const ROUNDS = 7;

const five = fiveSteps(defineSaga);
const order = (keep?: number) =>
  defineSaga('order', { keep }).step('call', { execute() {}, rate: { name: 'cloud', count: 100, per: 1_000 } });
const engineOn = ({ store }: Seedable, other: Saga = order()) => createEngine<Saga>({ sagas: [five, other], store });
const shown = (count: number) => count.toLocaleString('en');

/** Each sets up what lies beside the executions that are timed, and names the percentage that it may cost them. */
const neighbours: Record<string, [atMost: number, prepare: (tables: Seedable) => Promise<unknown>]> = {
  [`${shown(BACKLOG)} due of a paused saga`]: [
    10,
    async (tables) => {
      await engineOn(tables).pause('order');
      await tables.seed(insertExecutions(1, BACKLOG, {}));
    },
  ],
  [`${shown(BACKLOG)} unread endings of another saga`]: [10, (tables) => leaveUnread(tables, 'order')],
  'the same, when theirs go on that subscription too': [10, (tables) => leaveUnread(tables, undefined)],
  'another saga that uses all of this': [
    5,
    async (tables) => {
      const engine = engineOn(tables);
      await engine.endings('billing', { saga: 'order' });
      await engine.pause('order');
      const entry = { saga: 'order', input: undefined, labels: { region: 'eu' }, supersede: 'key' };
      await engine.submitMany([entry, entry]);
    },
  ],
};

async function leaveUnread(tables: Seedable, saga: string | undefined) {
  await engineOn(tables).endings('billing', { saga });
  await tables.seed(`
    insert into juggle_endings (id, subscription, execution_id, saga, status, finished_at)
    select nextval('juggle_positions'), 'billing', 'e' || n, 'order', 'completed', n from generate_series(1, ${BACKLOG}) n;
    analyze juggle_endings`);
}

async function beside(open: Open) {
  console.log('\nHow much slower five empty steps are, against an empty store');
  for (const [index, [name, [atMost, prepare]]] of Object.entries(neighbours).entries()) {
    const [empty, used] = [await open(`empty${index}`), await open(`used${index}`)];
    await prepare(used);
    const times = await medianTimes(
      {
        empty: inOneProcess(createEngine<Saga>({ sagas: [five], store: empty.store }), EXECUTIONS),
        used: inOneProcess(engineOn(used, order(3_600_000)), EXECUTIONS),
      },
      ROUNDS,
    );
    report(name, 100 * (times.used / times.empty - 1), '%', { atMost });
  }
}

/** Each round starts a worker, which sweeps from its start if its definition has a `keep`. */
async function whileSweeping(open: Open) {
  console.log(`\nWhile keep deletes ${shown(EXPIRED)} executions`);
  const tables = await open('expired');
  await tables.seed(insertExecutions(1, EXPIRED, { status: `'completed'`, finished_at: 'n', cancellable: 'false' }));
  const idle = engineOn(tables);
  const times = await medianTimes(
    { idle: inOneProcess(idle, EXECUTIONS), sweeping: inOneProcess(engineOn(tables, order(0)), EXECUTIONS) },
    ROUNDS,
  );
  const { completed: left } = await idle.count({ saga: 'order' }, { limit: EXPIRED });
  assert(left > 0 && left < EXPIRED, 'the sweep must last through every round');
  report('executions keep, of their rate', (100 * times.idle) / times.sweeping, '%', { atLeast: 70 });
  const perMinute = ((EXPIRED - left) * 60_000) / ((ROUNDS + 1) * times.sweeping);
  report('one busy worker deletes a million in about', 1_000_000 / perMinute, 'minutes', { atMost: 45 });
}

await onPostgres(async (open) => {
  await beside(open);
  await whileSweeping(open);
});
