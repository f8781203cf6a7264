import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { filter, firstValueFrom, lastValueFrom, NEVER, of, take, toArray } from 'rxjs';
import { consumeQueue, SendError } from 'rxjs-juggle';
import { type SqsMessage, sqsQueue, type SqsQueueConfig } from 'rxjs-juggle/sqs';
import { checkQueue } from 'rxjs-juggle/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { localClient, type SqsServer, startSqs } from '../support/sqs.js';

let sqs: SqsServer;
beforeAll(async () => void (sqs = await startSqs()));
afterAll(() => sqs.stop());

const context = () => ({ signal: new AbortController().signal });
const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));
const refusal = (sending: Promise<void>) =>
  sending.then(
    () => expect.unreachable(),
    (error: SendError) => error,
  );

async function open({ fifo = false, ...config }: Partial<SqsQueueConfig> & { fifo?: boolean } = {}) {
  const queueUrl = await sqs.createQueue({ fifo });
  return Object.assign(sqsQueue({ client: sqs.client, queueUrl, waitTime: 0, ...config }), { queueUrl });
}

// These wait for leases in real time, so they run side by side.
describe.concurrent('as a queue', () => {
  it.each([false, true])('keeps the contract, with fifo: %s', async (fifo) => {
    await expect(checkQueue(() => open({ fifo, lease: 2_000 }), { groups: fifo })).resolves.toBeUndefined();
  });

  it('keeps a message from other consumers for longer than its lease', async () => {
    const queue = await open({ lease: 3_000 });
    await queue.send(['slow']);
    const process = vi.fn(() => sleep(4_000));
    const events = NEVER.pipe(consumeQueue(queue, { process, maxConcurrent: 2, period: 100 }));
    await firstValueFrom(events.pipe(filter(({ type }) => type === 'taskCompleted')));
    await expect.poll(() => sqs.counts(queue.queueUrl), { timeout: 10_000 }).toEqual({ visible: 0, hidden: 0 });
    expect(process).toHaveBeenCalledOnce();
  });
});

describe('with consumeQueue', () => {
  it('handles and deletes every message, and a failed one again', async () => {
    const queue = await open();
    await queue.send(numbers(120));
    const done: string[] = [];
    const process = ({ body, receiveCount }: SqsMessage) => {
      if (body === '7' && receiveCount === 1) throw new Error('once');
      done.push(body);
    };
    const close = new AbortController();
    const events = NEVER.pipe(consumeQueue(queue, { process, maxConcurrent: 30, close: close.signal }));
    const ended = lastValueFrom(events);
    await expect.poll(() => done.length, { timeout: 20_000 }).toBe(120);
    close.abort();
    await ended;
    expect(done.sort()).toEqual(numbers(120).sort());
    expect(await sqs.counts(queue.queueUrl)).toEqual({ visible: 0, hidden: 0 });
  });

  it('empties a FIFO queue with each group in order', async () => {
    const queue = await open({ fifo: true });
    await queue.send(numbers(45).map((body) => ({ body, group: String(Number(body) % 3), deduplicationId: body })));
    const done: SqsMessage[] = [];
    const process = (message: SqsMessage) => sleep(Number(message.body) % 4).then(() => done.push(message));
    await lastValueFrom(of(0).pipe(consumeQueue(queue, { process, maxConcurrent: 10 })));
    for (const group of ['0', '1', '2']) {
      const bodies = done.filter((message) => message.group === group).map(({ body }) => body);
      expect(bodies).toEqual(numbers(45).filter((body) => Number(body) % 3 === Number(group)));
    }
  });

  it('gives back what a long poll finds after the consumer has left', async () => {
    const queue = await open({ waitTime: 20_000, lease: 600_000 });
    const hide = vi.fn(queue.hide);
    const process = vi.fn();
    of(0)
      .pipe(consumeQueue({ ...queue, hide }, { process, maxConcurrent: 1 }))
      .subscribe()
      .unsubscribe();
    await queue.send(['late']);
    await expect.poll(() => hide.mock.settledResults, { timeout: 20_000 }).toEqual([{ type: 'fulfilled', value: [] }]);
    expect(await sqs.counts(queue.queueUrl)).toEqual({ visible: 1, hidden: 0 });
    expect(process).not.toHaveBeenCalled();
  });

  it('hands over the attributes of a message', async () => {
    const queue = await open();
    const MessageAttributes = { tenant: { DataType: 'String', StringValue: 'acme' } };
    await sqs.client.send(new SendMessageCommand({ QueueUrl: queue.queueUrl, MessageBody: 'a', MessageAttributes }));
    const [message] = (await queue.receive(1, context())) as SqsMessage[];
    expect(message?.raw).toMatchObject({ MessageAttributes, Attributes: { SentTimestamp: expect.any(String) } });
  });

  it('names a queue that does not exist', async () => {
    const queue = sqsQueue({ client: sqs.client, queueUrl: `${sqs.endpoint}/000000000000/missing` });
    const events = NEVER.pipe(
      consumeQueue(queue, { process: () => {}, maxConcurrent: 10 }),
      filter(({ type }) => type !== 'pullStarted'),
      take(2),
      toArray(),
    );
    const failure = { type: 'pullFailed', error: { name: 'QueueDoesNotExist' } };
    expect(await firstValueFrom(events)).toMatchObject([failure, failure]);
    expect((await refusal(queue.send(['a']))).message).toMatch(/^1 of 1 messages could not be sent.*QueueDoesNotExist/);
  });

  it('names credentials that are refused', async () => {
    const server = createServer((_request, response) => {
      response.writeHead(403, { 'content-type': 'application/x-amz-json-1.0' });
      response.end('{"__type":"com.amazon.coral.service#UnrecognizedClientException","message":"Invalid token"}');
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const client = localClient(endpoint);
    onTestFinished(() => server.close().closeAllConnections());

    const queue = sqsQueue({ client, queueUrl: `${endpoint}/0/jobs` });
    const error = { name: 'UnrecognizedClientException' };
    const events = NEVER.pipe(consumeQueue(queue, { process: () => {}, maxConcurrent: 10, pullRetry: 0 }));
    await expect(lastValueFrom(events)).rejects.toMatchObject(error);
    expect((await refusal(queue.send(['a']))).refused).toMatchObject([{ error, retryable: false }]);
  });
});

describe('send', () => {
  it('splits by bytes as well as by count', async () => {
    const queue = await open();
    await queue.send([...Array(3).fill('é'.repeat(200_000)), ...numbers(21)]);
    expect(await sqs.counts(queue.queueUrl)).toEqual({ visible: 24, hidden: 0 });
  });

  it('rejects with each message that cannot be sent, and sends the others', async () => {
    const queue = await open();
    const huge = 'x'.repeat(1024 * 1024 + 1);
    const error = await refusal(queue.send(['a', '\u0000', huge, 'b']));
    expect(error).toBeInstanceOf(SendError);
    expect(error.refused.map(({ message, retryable }) => [message.body.length, retryable])).toEqual([
      [1, false],
      [huge.length, false],
    ]);
    expect(error.message).toMatch(/^2 of 4 messages could not be sent. The first: InvalidMessageContents: /);
    expect(await sqs.counts(queue.queueUrl)).toEqual({ visible: 2, hidden: 0 });
  });

  it('says what a FIFO queue misses', async () => {
    const queue = await open({ fifo: true });
    await expect(queue.send(['a'])).rejects.toThrow('MessageGroupId');
    await expect(queue.send([{ body: 'a', group: 'g' }])).rejects.toThrow('MessageDeduplicationId');
  });
});
