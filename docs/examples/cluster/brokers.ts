// All that differs between running the cluster on SQS and on Redis.
import { Redis } from 'ioredis';
import type { SendableQueue } from 'rxjs-juggle';
import { type RedisMessage, redisQueue } from 'rxjs-juggle/redis';
import { type SqsMessage, sqsQueue } from 'rxjs-juggle/sqs';
import { startRedis } from '../../../test/support/redis.js';
import { localClient, startSqs } from '../../../test/support/sqs.js';

/** Short times, so that the demonstration recovers and ends quickly. */
const TIMES = { lease: 3_000, waitTime: 1_000 };

interface Broker<M extends SqsMessage | RedisMessage> {
  title: string;
  /** Starts a server on this machine. Its `address` is for `connect`. */
  start(): Promise<{ address: string[]; isDrained(): Promise<boolean>; stop(): Promise<void> }>;
  connect(...address: string[]): { queue: SendableQueue<M>; disconnect: () => void };
}

const sqs: Broker<SqsMessage> = {
  title: 'the SQS emulator',
  async start() {
    const server = await startSqs();
    const queueUrl = await server.createQueue();
    const isDrained = async () => Object.values(await server.counts(queueUrl)).every((count) => count === 0);
    return { address: [server.endpoint, queueUrl], isDrained, stop: () => server.stop() };
  },
  connect(endpoint, queueUrl) {
    const client = localClient(endpoint);
    return { queue: sqsQueue({ client, queueUrl, ...TIMES }), disconnect: () => client.destroy() };
  },
};

const redis: Broker<RedisMessage> = {
  title: 'Redis',
  async start() {
    const server = await startRedis();
    const client = new Redis(server.url);
    const isDrained = async () => (await client.xpending('rows', 'machines'))[0] === 0;
    return { address: [server.url], isDrained, stop: () => client.quit().then(server.stop) };
  },
  connect(url) {
    const client = new Redis(url);
    const queue = redisQueue({ client, stream: 'rows', group: 'machines', ...TIMES });
    return { queue, disconnect: () => client.disconnect() };
  },
};

export function brokerNamed(name: string): Broker<any> {
  if (name === 'sqs') return sqs;
  if (name === 'redis') return redis;
  console.error(`There is no broker "${name}". Choose sqs or redis.`);
  return process.exit(2);
}
