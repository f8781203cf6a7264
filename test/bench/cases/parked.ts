// What parked executions cost on PostgreSQL: a million that stay parked, and 10,000 that come due in one moment.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Subject } from 'rxjs';
import { createEngine, type Store } from 'rxjs-juggle/engine';
import { claiming, CLAIMS } from '../claiming.js';
import { compare, type Contender, forkWorker, medianTimes, report } from '../harness.js';
import { insertExecutions, onPostgres, type Open, type Seedable } from '../seed.js';
import { NAP, sagas } from './parked.shared.js';

const AT_ONCE = 64;
const DUE = 10_000;
const WEEK = 7 * 24 * 3_600_000;

/** Runs a worker until it has completed `count` executions, and has closed. */
async function complete(store: Store, count: number) {
  const close = new Subject<void>();
  const events = createEngine({ sagas, store }).work({ maxConcurrent: AT_ONCE, close });
  let seen = 0;
  await events.forEach((event) => {
    assert(!('error' in event), event.type);
    if (event.type === 'completed' && ++seen === count) close.next();
  });
}

/** Times a worker on `count` new executions of one step. */
function newExecutions(store: Store, count: number): Contender {
  const engine = createEngine({ sagas, store });
  const batch = Array.from({ length: 1_000 }, () => ({ saga: 'order' as const, input: undefined }));
  return async (time) => {
    for (let left = count; left > 0; left -= batch.length) await engine.submitMany(batch);
    await time(() => complete(store, count));
  };
}

/** Parks one execution in a short sleep, and copies its row and its log. */
function dueExecutions({ store, seed }: Seedable): Contender {
  const engine = createEngine({ sagas, store });
  const kept =
    'saga, version, epoch, seq, waiting, cancellable, status, detail, created_at, size, wake_at, parked_epoch, memo';
  return async (time) => {
    const { id } = await engine.submit('nap', undefined);
    const worker = engine.work({ maxConcurrent: 1 }).subscribe();
    while ((await engine.get(id))?.wakeAt === undefined) await delay(20);
    // It parks with the write after that one.
    await delay(100);
    worker.unsubscribe();
    await seed(`
      with original as (select * from juggle_executions where id = '${id}' and wake_at is not null),
      copies as (
        insert into juggle_executions (position, id, ${kept})
        select nextval('juggle_positions'), gen_random_uuid(), ${kept} from original, generate_series(2, ${DUE})
        returning position
      )
      insert into juggle_writes (execution, seq, epoch, record, later)
      select copies.position, r.seq, r.epoch, r.record, r.later from copies, original, juggle_writes r
      where r.execution = original.position`);
    assert.equal((await engine.count({ saga: 'nap' })).running, DUE);
    await delay(NAP);
    await time(() => complete(store, DUE));
  };
}

async function idleHeap(url: string, schema: string): Promise<number> {
  const [bytes] = await once(forkWorker('parked.worker', [url, schema]), 'message');
  return bytes;
}

async function staying(open: Open, url: string) {
  console.log('\nBeside a million parked executions of the same saga, against none');
  const [none, many] = [await open('none'), await open('many')];
  const parked = { status: `'running'`, epoch: '1', parked_epoch: '1', wake_at: `${Date.now() + WEEK} + n` };
  await many.seed(insertExecutions(1, 1_000_000, parked));

  const claims = await medianTimes({ none: claiming(none.store), many: claiming(many.store) }, 15);
  report(`a claim (${(claims.none / CLAIMS).toFixed(2)} ms)`, claims.many / claims.none, 'times', { atMost: 1.2 });
  const runs = await medianTimes({ none: newExecutions(none.store, 1_000), many: newExecutions(many.store, 1_000) });
  report(`1,000 executions of one step (${runs.none.toFixed()} ms)`, runs.many / runs.none, 'times', { atMost: 1.2 });
  const [alone, beside] = await Promise.all([idleHeap(url, 'none'), idleHeap(url, 'many')]);
  report(`the heap of a worker (${(alone / 2 ** 20).toFixed(1)} MiB)`, beside / alone, 'times', { atMost: 1.05 });
}

await onPostgres(async (open, url) => {
  await staying(open, url);
  const [due, fresh] = [await open('due'), await open('fresh')];
  await compare(`10,000 executions of one step, ${AT_ONCE} at once`, {
    contenders: { 'woken from a sleep, all at once': dueExecutions(due), new: newExecutions(fresh.store, DUE) },
    count: DUE,
    unit: 'executions',
    targets: { new: 0.5 },
    rounds: 3,
  });
});
