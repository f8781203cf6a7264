// A consumer in a process of its own. It tells its parent of each event, and a task ends when the parent says so.
import { filter, fromEvent, NEVER, take } from 'rxjs';
import { consumeQueue } from 'rxjs-juggle';
import { redisQueue } from 'rxjs-juggle/redis';
import { clients } from './clients.js';

const [name, url, stream, lease] = process.argv.slice(2);
const { client, close } = await clients[name](url);
const told = (what: string) =>
  fromEvent(process, 'message', (message) => message).pipe(
    filter((message) => message === what),
    take(1),
  );

NEVER.pipe(
  consumeQueue(redisQueue({ client, stream, group: 'workers', lease: Number(lease) }), {
    process: ({ body }) => told(body),
    maxConcurrent: 5,
    close: told('close'),
  }),
).subscribe({
  next: (event: any) => process.send!([event.type, event.task?.body, event.error?.name].filter(Boolean).join(' ')),
  complete: () => {
    close();
    process.disconnect();
  },
});
