// tsx worker.ts <PostgreSQL's URL> <the cloud's URL> [executions at once] [lease in ms] [the cloud's calls a second]
// Start as many as you like.
import pg from 'pg';
import { fromEvent, shareReplay } from 'rxjs';
import { billEndings } from './billing.js';
import { cloudAt } from './cloud.js';
import { openService } from './service.js';

const [connectionString, cloudUrl = '', ...numbers] = process.argv.slice(2);
const [maxConcurrent = 10, lease, callsPerSecond] = numbers.map(Number);

const pool = new pg.Pool({ connectionString });
const { engine } = openService(pool, cloudAt(cloudUrl), { lease, callsPerSecond });
const close = fromEvent(process, 'SIGTERM').pipe(shareReplay(1));
const working = engine.work({ maxConcurrent, close }).forEach((event) => {
  if (event.type === 'storeFailed') console.error(`The store failed to ${event.operation}: ${String(event.error)}`);
});
await Promise.all([working, billEndings(engine, pool, close)]);
await pool.end();
