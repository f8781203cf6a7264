import { type MessageAttributeValue, SendMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { firstValueFrom, from, mergeAll, mergeMap, toArray } from 'rxjs';
import type { MessageHeaders } from '../../operators/attempt/Telemetry.js';
import type { Refused } from '../../operators/queue/Queue.js';
import { type OutgoingMessage, SendError } from '../../operators/queue/send.js';
import { sendCall } from '../../operators/queue/sendCall.js';
import { refusedOf } from './refusals.js';

/** The most entries in any batch call. */
export const MAX_BATCH = 10;
/** The most bytes in one message, and in one batch of them. */
const MAX_BYTES = 1024 * 1024;
const MAX_ATTRIBUTES = 10;
const PARALLEL_SENDS = 5;

/** A queue, and the way to it. */
export interface Destination {
  readonly client: Pick<SQSClient, 'send'>;
  readonly queueUrl: string;
  readonly fifo: boolean;
}

type Attributes = Record<string, MessageAttributeValue>;

interface Numbered {
  readonly index: number;
  readonly outgoing: OutgoingMessage;
  readonly attributes?: Attributes | undefined;
}

/** Sends `messages` in batches. To a FIFO queue they go one batch at a time, so that they stay in order. */
export async function send(
  to: Destination,
  messages: readonly OutgoingMessage[],
  headers: MessageHeaders,
  signal?: AbortSignal,
): Promise<void> {
  signal?.throwIfAborted();
  const brokenGroups = new Map<string | undefined, Refused<Numbered>>();

  async function sendInOrder(batch: readonly Numbered[]): Promise<Refused<Numbered>[]> {
    const withheld = batch.flatMap((message) => {
      const earlier = brokenGroups.get(message.outgoing.group);
      if (!earlier) return [];
      const error = new Error('An earlier message of its group was refused', { cause: earlier.error });
      return [{ message, error, retryable: true }];
    });
    const free = batch.filter(({ outgoing }) => !brokenGroups.has(outgoing.group));
    const refused = await sendBatch(to, free, signal);
    for (const refusal of refused) brokenGroups.set(refusal.message.outgoing.group, refusal);
    return [...withheld, ...refused];
  }

  const sends = to.fifo
    ? mergeMap(sendInOrder, 1)
    : mergeMap((it: Numbered[]) => sendBatch(to, it, signal), PARALLEL_SENDS);
  const numbered = messages.map((outgoing, index) => ({ index, outgoing }));
  const batches = (to.fifo ? inRounds(numbered) : [numbered]).flatMap((round) =>
    pack(round, headers.slice(0, MAX_ATTRIBUTES)),
  );
  const refused = await firstValueFrom(from(batches).pipe(sends, mergeAll(), toArray()));
  if (refused.length === 0) return;
  refused.sort((a, b) => a.message.index - b.message.index);
  throw new SendError(
    refused.map((refusal) => ({ ...refusal, message: refusal.message.outgoing })),
    messages.length,
  );
}

function sendBatch(
  { client, queueUrl }: Destination,
  batch: readonly Numbered[],
  signal: AbortSignal | undefined,
): Promise<Refused<Numbered>[]> {
  const command = new SendMessageBatchCommand({
    QueueUrl: queueUrl,
    Entries: batch.map(({ outgoing, attributes }, index) => ({
      Id: String(index),
      MessageBody: outgoing.body,
      MessageAttributes: attributes,
      MessageGroupId: outgoing.group,
      MessageDeduplicationId: outgoing.deduplicationId,
    })),
  });
  return refusedOf(batch, () => sendCall(signal, (call) => client.send(command, { abortSignal: call.signal })));
}

/** Each round has the next message of every group, since SQS may accept an entry after refusing one in its batch. */
function inRounds(messages: readonly Numbered[]): Numbered[][] {
  const rounds: Numbered[][] = [];
  const counts = new Map<string | undefined, number>();
  for (const message of messages) {
    const round = counts.get(message.outgoing.group) ?? 0;
    counts.set(message.outgoing.group, round + 1);
    (rounds[round] ??= []).push(message);
  }
  return rounds;
}

/** Fills batches in order. A message that is too large gets one to itself, so that only it is refused. */
function pack(messages: readonly Numbered[], headers: MessageHeaders): Numbered[][] {
  const attributes: Attributes = Object.fromEntries(
    headers.map(([name, value]) => [name, { DataType: 'String', StringValue: value }]),
  );
  const headerBytes = bytesOf(headers.map(([name, value]) => `${name}String${value}`).join(''));
  const batches: Numbered[][] = [];
  let batch: Numbered[] = [];
  let bytes = Infinity;
  for (const { index, outgoing } of messages) {
    const bodyBytes = bytesOf(outgoing.body);
    // SQS counts attributes towards the size. A message that has no room for them is sent without.
    const hasHeaders = headerBytes > 0 && bodyBytes + headerBytes <= MAX_BYTES;
    const size = hasHeaders ? bodyBytes + headerBytes : bodyBytes;
    if (batch.length === MAX_BATCH || bytes + size > MAX_BYTES) {
      batch = [];
      bytes = 0;
      batches.push(batch);
    }
    batch.push({ index, outgoing, attributes: hasHeaders ? attributes : undefined });
    bytes += size;
  }
  return batches;
}

function bytesOf(text: string): number {
  return new TextEncoder().encode(text).length;
}
