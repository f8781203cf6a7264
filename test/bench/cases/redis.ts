// A consumer of Redis Streams against a BullMQ worker: one server, one process, 64 at once, acks included.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { lastValueFrom, NEVER } from 'rxjs';
import { consumeQueue } from 'rxjs-juggle';
import { redisQueue } from 'rxjs-juggle/redis';
import { startRedis } from '../../support/redis.js';
import { compare, median, report } from '../harness.js';

const SLOTS = 64;
const BACKLOG = 100_000;

const server = await startRedis();
const connect = () => new Redis(server.url, { maxRetriesPerRequest: null });
const [sending, consuming] = [connect(), connect()];
let queues = 0;

interface Broker {
  send(bodies: string[]): Promise<unknown>;
  /** Starts consuming, and gives the way to stop, which waits for the acks. */
  consume(handle: (body: string) => Promise<unknown>): () => Promise<unknown>;
}

function ours(prefetch?: 'auto'): Broker {
  const names = { stream: `ours-${++queues}`, group: 'workers' };
  return {
    send: redisQueue({ client: sending, ...names }).send,
    consume(handle) {
      const close = new AbortController();
      const options = { maxConcurrent: SLOTS, prefetch, close: close.signal };
      const queue = redisQueue({ client: consuming, ...names });
      const ended = lastValueFrom(NEVER.pipe(consumeQueue(queue, { ...options, process: ({ body }) => handle(body) })));
      return () => (close.abort(), ended);
    },
  };
}

function bullMq(): Broker {
  const queue = new Queue(`theirs-${++queues}`, { connection: sending });
  return {
    async send(bodies) {
      if (bodies.length === 1) return queue.add('job', bodies[0]);
      for (let from = 0; from < bodies.length; from += 1_000) {
        await queue.addBulk(bodies.slice(from, from + 1_000).map((data) => ({ name: 'job', data })));
      }
    },
    consume(handle) {
      const worker = new Worker(queue.name, ({ data }) => handle(data), { connection: consuming, concurrency: SLOTS });
      return () => worker.close();
    },
  };
}

const drain = (open: () => Broker) => async (time: (work: () => unknown) => Promise<void>) => {
  await sending.flushall();
  const broker = open();
  await broker.send(Array(BACKLOG).fill(''));
  await time(async () => {
    const all = new EventTarget();
    let left = BACKLOG;
    const stop = broker.consume(async () => void (--left === 0 && all.dispatchEvent(new Event('handled'))));
    await once(all, 'handled');
    await stop();
  });
};

await compare(`A backlog of ${BACKLOG.toLocaleString('en')} empty messages`, {
  contenders: { 'consumeQueue, defaults': drain(ours), BullMQ: drain(bullMq) },
  count: BACKLOG,
  unit: 'messages',
  targets: { BullMQ: 3 },
  rounds: 1,
});

const idle = [ours(), bullMq()].map((broker) => {
  const arrivals = new EventTarget();
  const stop = broker.consume(async () => arrivals.dispatchEvent(new Event('message')));
  return { broker, arrivals, stop, times: [] as number[] };
});
for (let round = 0; round < 200; round++) {
  for (const { broker, arrivals, times } of idle) {
    await sleep(10);
    const sentAt = performance.now();
    await Promise.all([
      once(arrivals, 'message').then(() => times.push(performance.now() - sentAt)),
      broker.send(['']),
    ]);
  }
}
await Promise.all(idle.map(({ stop }) => stop()));
const [ourWait = NaN, theirWait = NaN] = idle.map(({ times }) => median(times));
console.log('\nFrom send to process on an idle consumer, the median of 200');
report('consumeQueue', ourWait, 'ms');
report('BullMQ', theirWait, 'ms');
report('ours takes', ourWait / theirWait, 'times as long', { atMost: 1 });

async function percentBusy(broker: Broker): Promise<number> {
  // One task in ten is slow, by a seeded chance.
  let seed = 1;
  const nextLength = () => ((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647 < 0.1 ? '300' : '10');
  await broker.send(Array.from({ length: 10_000 }, nextLength));
  const from = performance.now() + 700;
  const to = from + 3_000;
  let busyMs = 0;
  const stop = broker.consume(async (body) => {
    const began = performance.now();
    await sleep(Number(body));
    busyMs += Math.max(0, Math.min(performance.now(), to) - Math.max(began, from));
  });
  await sleep(to - performance.now());
  await stop();
  return (100 * busyMs) / (SLOTS * (to - from));
}

console.log('\nSlots busy, when 90% of tasks take 10 ms and 10% take 300 ms');
report("consumeQueue, prefetch: 'auto'", await percentBusy(ours('auto')), '%', { atLeast: 98 });
report('consumeQueue, defaults', await percentBusy(ours()), '%');
report('BullMQ', await percentBusy(bullMq()), '%');

sending.disconnect();
consuming.disconnect();
await server.stop();
