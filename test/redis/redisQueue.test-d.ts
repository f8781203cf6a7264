import { Cluster, Redis } from 'ioredis';
import { createClient, createCluster } from 'redis';
import { consumeQueue } from 'rxjs-juggle';
import { type RedisClient, redisQueue } from 'rxjs-juggle/redis';
import { expectTypeOf, it } from 'vitest';

it('takes the clients and clusters of both packages, and no URL', () => {
  expectTypeOf<Redis | Cluster>().toExtend<RedisClient>();
  expectTypeOf(createClient()).toExtend<RedisClient>();
  expectTypeOf(createCluster({ rootNodes: [] })).toExtend<RedisClient>();
  expectTypeOf<string>().not.toExtend<RedisClient>();
});

it("gives process the entry's fields", () => {
  const queue = redisQueue({ client: new Redis(), stream: 'jobs', group: 'workers' });
  consumeQueue(queue, {
    maxConcurrent: 1,
    process: ({ raw }) => expectTypeOf(raw).toEqualTypeOf<Readonly<Record<string, string>>>(),
  });
});
