import type pg from 'pg';
import { NEVER, type Observable } from 'rxjs';
import { consumeQueue } from 'rxjs-juggle';
import type { EndingMessage, Engine } from 'rxjs-juggle/engine';

/** Notes each ending in the table `billing`, until `close`. */
export async function billEndings(engine: Pick<Engine, 'endings'>, pool: pg.Pool, close: Observable<unknown>) {
  const bill = ({ id, ending: { executionId, owner, status } }: EndingMessage) =>
    pool.query('insert into billing values ($1, $2, $3, $4) on conflict do nothing', [id, executionId, owner, status]);

  const queue = await engine.endings('billing');
  await NEVER.pipe(consumeQueue(queue, { process: bill, maxConcurrent: 2, prefetch: 50, close })).forEach((event) => {
    if (event.type === 'taskFailed') console.error(`Billing failed, and will be tried again: ${String(event.error)}`);
  });
}
