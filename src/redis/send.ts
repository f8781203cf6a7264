import type { MessageHeaders } from '../../operators/attempt/Telemetry.js';
import { inBatches } from '../../operators/queue/calls.js';
import { type OutgoingMessage, SendError } from '../../operators/queue/send.js';
import { sendCall } from '../../operators/queue/sendCall.js';
import { check, rule } from '../../operators/support/check.js';
import type { Driver } from './drivers.js';
import { SEND } from './scripts.js';

const BATCH = 500;

const noGroup = rule('left out, since a Redis Stream keeps no order within a group', (it) => it === undefined);
const noDeduplication = rule('left out, since a Redis Stream drops no duplicates', (it) => it === undefined);
const wellFormed = rule('text with no lone surrogate', (it) => !/\p{Surrogate}/u.test(String(it)));

/** Adds messages to the stream in order, a batch at a time, and stops at the first batch that is not confirmed. */
export async function send(
  driver: Driver,
  stream: string,
  outgoing: readonly OutgoingMessage[],
  headers: MessageHeaders,
  signal: AbortSignal | undefined,
): Promise<void> {
  outgoing.forEach(({ body, group, deduplicationId }, index) => {
    check('redisQueue', `messages[${index}].group`, group, noGroup);
    check('redisQueue', `messages[${index}].deduplicationId`, deduplicationId, noDeduplication);
    check('redisQueue', `messages[${index}].body`, body, wellFormed);
  });
  signal?.throwIfAborted();

  for (const [index, batch] of inBatches(outgoing, BATCH).entries()) {
    const entries = JSON.stringify(batch.map(({ body }) => ['body', body, ...headers.flat()]));
    try {
      await sendCall(signal, () => driver.run(SEND, [stream], [entries]));
    } catch (error) {
      const unsent = outgoing.slice(index * BATCH).map((message) => ({ message, error, retryable: true }));
      throw new SendError(unsent, outgoing.length);
    }
  }
}
