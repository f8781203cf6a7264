// One machine of the cluster. All run this same program: each consumes the queue, and one also fills it.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { fromEvent, merge, NEVER, tap } from 'rxjs';
import { consumeQueue, ingest } from 'rxjs-juggle';
import { whileLeader } from 'rxjs-juggle/postgres';
import { brokerNamed } from './brokers.js';
import { eventsAfter, loadPosition, savePosition } from './feed.js';

const [databaseUrl, broker, ...address] = process.argv.slice(2) as [string, string, ...string[]];
const pool = new pg.Pool({ connectionString: databaseUrl }).on('error', console.error);
const { queue, disconnect } = brokerNamed(broker).connect(...address);
// A deployment would use 'SIGTERM'. This also fires if the process that started this one dies.
const close = fromEvent(process, 'disconnect');

const COUNT_HANDLING = 'insert into handled values ($1, 1) on conflict (seq) do update set times = handled.times + 1';
const toBody = (row: object) => JSON.stringify(row);

const feed$ = NEVER.pipe(
  ingest({
    from: () => loadPosition(pool),
    fetchAfter: (position) => eventsAfter(pool, position),
    processBatch: (rows, { signal }) => queue.send(rows.map(toBody), { signal }),
    checkpoint: (position) => savePosition(pool, position),
    period: 100,
    close,
  }),
  tap({ subscribe: () => process.send?.('leading') }),
  whileLeader({ pool, name: 'feed', close, onError: console.error }),
);

const work$ = NEVER.pipe(
  consumeQueue(queue, {
    process: async ({ body }, { signal }) => {
      const { seq } = JSON.parse(body);
      await sleep(10, undefined, { signal });
      await pool.query(COUNT_HANDLING, [seq]);
    },
    maxConcurrent: 20,
    prefetch: 'auto',
    close,
  }),
);

merge(feed$, work$).subscribe({
  next: (event) => 'error' in event && console.error(event.type, event.error),
  complete: () => {
    disconnect();
    void pool.end();
  },
});
