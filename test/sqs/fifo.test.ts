// The emulator gives one message of a group at a time. SQS gives as many as it can, and so does this client.
import { lastValueFrom, NEVER, of, timer } from 'rxjs';
import { consumeQueue } from 'rxjs-juggle';
import { sqsQueue } from 'rxjs-juggle/sqs';
import { afterEach, describe, expect, it, vi } from 'vitest';

afterEach(() => vi.useRealTimers());

/** A FIFO queue with a `maxReceiveCount` of 3. The first letter of a body is its group. */
function fifo(bodies) {
  vi.useFakeTimers();
  let messages = bodies.map((body) => ({ body, group: body[0], receives: 0, hiddenUntil: 0 }));
  const dead = [];
  const find = ({ ReceiptHandle }) => messages.find(({ body }) => body === ReceiptHandle);

  function receive({ MaxNumberOfMessages, VisibilityTimeout }) {
    const locked = new Set(messages.filter(({ hiddenUntil }) => hiddenUntil > Date.now()).map(({ group }) => group));
    const Messages = [];
    for (const message of messages.filter(({ group }) => !locked.has(group))) {
      const { body, group } = message;
      if (Messages.length === MaxNumberOfMessages) break;
      if (++message.receives > 3) {
        dead.push(body);
        continue;
      }
      message.hiddenUntil = Date.now() + VisibilityTimeout * 1_000;
      const Attributes = { MessageGroupId: group, ApproximateReceiveCount: String(message.receives) };
      Messages.push({ MessageId: body, Body: body, ReceiptHandle: body, Attributes });
    }
    messages = messages.filter(({ body }) => !dead.includes(body));
    return { Messages };
  }

  async function send({ input }) {
    if (!input.Entries) return receive(input);
    for (const entry of input.Entries) {
      if (entry.VisibilityTimeout === undefined) messages.splice(messages.indexOf(find(entry)), 1);
      else find(entry).hiddenUntil = Date.now() + entry.VisibilityTimeout * 1_000;
    }
    return { Successful: input.Entries };
  }
  return { queue: sqsQueue({ client: { send }, queueUrl: 'jobs.fifo' }), dead };
}

async function consume(queue, wakes, config) {
  const ended = lastValueFrom(wakes.pipe(consumeQueue(queue, { maxConcurrent: 10, close: timer(60_000), ...config })));
  await vi.advanceTimersByTimeAsync(61_000);
  await ended;
}

describe('a FIFO queue', () => {
  const group = ['a1', 'a2', 'a3', 'a4', 'a5'];

  it.each([
    ['spends no receive of those behind a failing message', {}, ['a1'], group.slice(1)],
    ['is read in batches if maxPullSize says so', { maxPullSize: 10 }, group, []],
  ])('%s', async (_, config, expectedDead, expectedDone) => {
    const { queue, dead } = fifo(group);
    const done = [];
    const process = ({ body }) => (body === 'a1' ? Promise.reject(new Error('poison')) : done.push(body));
    await consume(queue, NEVER, { process, ...config });
    expect([dead, done]).toEqual([expectedDead, expectedDone]);
  });

  it('is drained by one wake, with its groups side by side', async () => {
    const { queue } = fifo(['a1', 'a2', 'a3', 'b1', 'b2', 'c1']);
    const began = Date.now();
    const started = {};
    const process = ({ body }) => ((started[body] = Math.floor((Date.now() - began) / 1_000)), timer(1_000));
    await consume(queue, of(0), { process });
    expect(started).toEqual({ a1: 0, b1: 0, c1: 0, a2: 1, b2: 1, a3: 2 });
  });
});
