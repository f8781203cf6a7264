import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { ConflictError } from 'rxjs-juggle/engine';
import { audit } from './audit.js';
import { auditEndings, auditRate, auditTicks, mostAtOnce } from './auditOperating.js';
import { type Fleet, until } from './Fleet.js';
import { Forest, TREE_NAMES } from './forest.js';
import { RATE } from './sagas.js';

const LANES = 3;
const LIMIT = 2;
const endings = 'ledger';
const oneIn = (n: number) => fc.nat(n - 1).map((it) => it === 0);
const round = fc.noBias(
  fc.record({ fails: oneIn(3), partitioned: oneIn(8), cancels: oneIn(5), whileStarting: oneIn(10), lives: fc.nat(80) }),
);

/**
 * Keeps three workers going, and kills each at a random moment. Meanwhile orders are submitted and cancelled, trees wait
 * and fan out, a limited saga and a rated one have backlogs, a schedule ticks, and the workers consume the endings.
 * Then one worker finishes what is left, and all is audited. The seed fixes the plan, though not the timing.
 */
export async function killAtRandom(fleet: Fleet, kills: number, seed: number) {
  const { engine } = fleet;
  const rounds = fc.sample(round, { seed, numRuns: kills });
  const ids: string[] = [];
  const cancelled = new Set<string>();
  const forest = new Forest(fleet);
  const growing: Promise<void>[] = [];
  await engine.endings(endings);
  await engine.setLimit('metered', { maxActive: LIMIT });
  await engine.schedule('each-second', { cron: '* * * * * *', saga: 'tick', input: 0, overlap: 'allow' });

  const cancel = (id: string) =>
    engine.cancel(id).then(
      () => cancelled.add(id),
      (error) => assert(error instanceof ConflictError, error),
    );

  async function lane(name: string) {
    for (let next = rounds.pop(); next; next = rounds.pop()) {
      const { fails, partitioned, cancels, whileStarting, lives } = next;
      const submit = async (partition?: string) =>
        ids.push((await engine.submit('order', { fails }, { partition })).id);
      await engine.submitMany([0, 1, 2].map((priority) => ({ saga: 'metered', input: 0, priority })));
      await engine.submitMany(Array.from({ length: RATE.count + 1 }, () => ({ saga: 'rated', input: 0 })));
      growing.push(forest.grow(TREE_NAMES[rounds.length % TREE_NAMES.length], 20 * lives, cancels));
      const worker = await fleet.spawn({ endings }).go();
      if (partitioned) await submit(name);
      while (!whileStarting && !worker.working && worker.process.exitCode === null) {
        if ((await fleet.ids('pending', 'order')).length < 100) await submit();
        for (let waited = 0; waited < 100 && !worker.working; waited += 5) await delay(5);
      }
      await delay(lives);
      if (cancels) await Promise.all((await fleet.ids('running', 'order')).slice(0, 1).map(cancel));
      assert.equal(await worker.stop('SIGKILL'), 'SIGKILL', 'a worker ended by itself');
    }
  }
  await Promise.all(Array.from({ length: LANES }, (_, n) => lane(`lane-${n}`)));
  await Promise.all(growing);

  // By chance an order can lose five workers at one point, which is what a crash loop looks like.
  const resumed = new Set<string>();
  const last = await fleet.spawn({ lease: 5_000, endings }).go();
  await until('a tick has run', () => fleet.journal('tick').length > 0);
  await engine.unschedule('each-second');
  const isDrained = async () => {
    for (const id of await fleet.ids('stuck')) {
      assert.equal((await engine.get(id))?.reason, 'crashLoop');
      await engine.resume(id);
      resumed.add(id);
    }
    return fleet.isDrained();
  };
  await until('every order has ended', isDrained, 45_000 + 200 * kills);
  const heard = await auditEndings(fleet, resumed);
  assert.equal(await last.stop('SIGTERM'), 0);

  const repeats = await audit(fleet, ids, cancelled);
  const atOnce = mostAtOnce(fleet, resumed);
  assert(atOnce <= LIMIT, `${atOnce} metered executions were under way at once`);
  auditRate(fleet, kills * (RATE.count + 1));
  const ticks = await auditTicks(fleet);
  const trees = await forest.audit();
  const crashLoops = resumed.size;
  return {
    kills,
    executions: ids.length,
    cancelled: cancelled.size,
    repeats,
    crashLoops,
    atOnce,
    ticks,
    endings: heard,
    trees,
  };
}
