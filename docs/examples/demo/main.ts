// A control plane for databases: `npm run demo [-- --port 4100 --data .demo --pace 700]`.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { getRequestListener } from '@hono/node-server';
import Database from 'libsql';
import { fromEvent, merge } from 'rxjs';
import { createEngine, type WorkEvent } from 'rxjs-juggle/engine';
import { type Action, createApi } from 'rxjs-juggle/http';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { z } from 'zod';
import { databaseName, defineSagas } from './sagas.js';
import { welcome } from './welcome.js';

/** Far shorter than a service would use, so that a killed execution goes on within seconds of a restart. */
const LEASE = 3_000;

function readOptions() {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ options: { port: text, data: text, pace: text } });
  const options = z
    .object({
      port: z.coerce.number().int().min(0).max(65_535).default(4100),
      data: z.string().min(1).default('.demo'),
      pace: z.coerce.number().min(0).default(700),
    })
    .safeParse(values);
  if (!options.success) throw new Error(z.prettifyError(options.error));
  return options.data;
}

/** Nobody signs in. Asking for a local host name keeps out a web site whose own name resolves to this machine. */
function authorize(request: Request, { type, input }: Action) {
  if (!['127.0.0.1', 'localhost'].includes(new URL(request.url).hostname)) return false;
  if (type !== 'submit') return true;
  // A bad name gets no partition, and the saga's schema then tells the client what is wrong with it.
  return { owner: 'demo', partition: z.object({ name: databaseName }).safeParse(input).data?.name };
}

function log(event: WorkEvent) {
  if (event.type === 'stepProgress') return;
  const subject = 'executionId' in event ? event.executionId : event.executionIds.join(' ');
  const error = 'error' in event ? `: ${String(event.error)}` : '';
  console.log(`${subject}  ${event.type}${'step' in event ? ` ${event.step}` : ''}${error}`);
}

async function main() {
  const { port, data, pace } = readOptions();
  const folder = resolve(data);
  mkdirSync(folder, { recursive: true });
  const db = new Database(join(folder, 'executions.sqlite'));

  const sagas = Object.values(defineSagas(folder, pace));
  const engine = createEngine({ sagas, store: sqliteStore(db), lease: LEASE });
  await engine.setLimit('provision', { maxActive: 5 });
  await engine.schedule('stocktaking', { cron: '*/5 * * * *', saga: 'inventory', input: undefined });
  const api = createApi(engine, {
    authorize,
    ownerSagas: engine.sagaNames,
    actions: ['signal', 'discard', 'forceDiscard', 'rerun', 'pause', 'bulk', 'schedules', 'limits'],
    present: (execution) => execution,
  });

  const server = createServer(getRequestListener(api.fetch)).listen(port, '127.0.0.1');
  await once(server, 'listening');

  const close = merge(fromEvent(process, 'SIGINT'), fromEvent(process, 'SIGTERM'));
  const working = engine.work({ maxConcurrent: 8, close }).forEach(log);
  console.log(welcome(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, folder));
  await working;

  server.close();
  server.closeAllConnections();
  db.close();
}

await main().catch((error: NodeJS.ErrnoException) => {
  console.error(error.message);
  if (error.code === 'EADDRINUSE') console.error('Choose another port: npm run demo -- --port 4101');
  process.exit(1);
});
