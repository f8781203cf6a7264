// 1,000 event streams on real sockets, ten executions among them: what they ask of the store, and what they leave.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, memoryStore, type Store } from 'rxjs-juggle/engine';
import { createApi } from 'rxjs-juggle/http';
import { forkWorker, report, retainedBytes } from '../harness.js';

const STREAMS = 1_000;
const EXECUTIONS = 10;
const IDLE_SECONDS = 3;

let reads = 0;
const real = memoryStore();
const store: Store = { ...real, read: (ranges) => (reads++, real.read(ranges)) };
const engine = createEngine({ sagas: [defineSaga('job').step('only', { execute: () => {} })], store });
const api = createApi(engine, { authorize: () => true });
const server = createServer(getRequestListener(api.fetch)).listen({ port: 0, host: '127.0.0.1', backlog: STREAMS });
await once(server, 'listening');
const { port } = server.address() as AddressInfo;

const timers = () => process.getActiveResourcesInfo().filter((type) => type === 'Timeout').length;
const sockets = () => new Promise<number>((resolve) => server.getConnections((_, count) => resolve(count)));

async function readsDuring(work: () => Promise<unknown>): Promise<number> {
  const before = reads;
  await work();
  return reads - before;
}

/** The clients have a process of their own, so that the heap measured here is the server's. */
async function openStreams(ids: string[]) {
  const clients = forkWorker('streams.clients', [`${port}`, `${STREAMS}`, ...ids]);
  await once(clients, 'message');
  return clients;
}

async function disconnect(clients: Awaited<ReturnType<typeof openStreams>>) {
  clients.kill('SIGKILL');
  while ((await sockets()) > 0) await sleep(20);
  // A request's signal is freed by a finalizer, which runs in a later turn than the collection.
  retainedBytes();
  await sleep(100);
}

const ids: string[] = [];
for (let n = 0; n < EXECUTIONS; n++) ids.push((await engine.submit('job', undefined)).id);
// These warm up: code is compiled, and Node fills its pool of HTTP parsers.
for (let round = 0; round < 2; round++) await disconnect(await openStreams(ids));
const [heapBefore, timersBefore, readsBefore] = [retainedBytes(), timers(), reads];

console.log(`\n${STREAMS} event streams, on ${EXECUTIONS} executions`);
const clients = await openStreams(ids);
report('reads to open a stream (one is for authorize)', (reads - readsBefore) / STREAMS, 'each', { atMost: 2.1 });
report('heap held by an open stream', (retainedBytes() - heapBefore) / STREAMS / 1e3, 'kB');
const idle = await readsDuring(() => sleep(IDLE_SECONDS * 1000));
report('reads while nothing changes, for all streams', idle / IDLE_SECONDS, 'a second', { atMost: 1.5 });

console.log('\nAfter they disconnect');
await disconnect(clients);
report('timers left', timers() - timersBefore, '', { atMost: 0 });
report('reads in the next two seconds', await readsDuring(() => sleep(2_000)), '', { atMost: 0 });
report('heap left', (retainedBytes() - heapBefore) / 1e6, 'MB', { atMost: 1 });

console.log(`\nOne execution ends, with all ${STREAMS} streams on it`);
const audience = await openStreams(ids.slice(0, 1));
const ending = await readsDuring(() => Promise.all([engine.cancel(ids[0]!), once(audience, 'exit')]));
report('reads until all have its ending, with those of cancel', ending, '', { atMost: 10 });
server.close();

await once(forkWorker('streams.large'), 'exit');
