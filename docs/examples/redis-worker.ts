import { Redis } from 'ioredis';
import { NEVER } from 'rxjs';
import { consumeQueue, type Trigger } from 'rxjs-juggle';
import { redisQueue } from 'rxjs-juggle/redis';

export async function resizeImages(url: string, resize: (image: string) => Promise<void>, shutdown: Trigger) {
  const client = new Redis(url);
  const queue = redisQueue({ client, stream: 'images', group: 'resizers', maxReceives: 10 });
  await queue.send(['cat.png', 'dog.png']);

  await NEVER.pipe(
    consumeQueue(queue, { process: ({ body }) => resize(body), maxConcurrent: 50, close: shutdown }),
  ).forEach((event) => 'error' in event && console.error(event.type, event.error));
  await client.quit();
}
