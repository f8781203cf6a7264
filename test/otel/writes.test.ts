import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { lastValueFrom, of } from 'rxjs';
import { consumeQueue } from 'rxjs-juggle';
import { redisQueue } from 'rxjs-juggle/redis';
import { sqsQueue } from 'rxjs-juggle/sqs';
import { describe, expect, it } from 'vitest';
import { World } from '../engine/world.js';
import { startSdk } from './sdk.js';

const MINUTE = 60_000;
const failedWith = (type) => ({
  ended: true,
  status: { code: SpanStatusCode.ERROR },
  attributes: { 'error.type': type },
});

describe("a submit's span", () => {
  it('lasts until its write is answered', async () => {
    const { telemetry, spans } = startSdk();
    const host = new World().boot({ a: {} }, { telemetry });
    const endedAtWrite = [];
    host.intercept = (_, call) => call().finally(() => endedAtWrite.push(spans[0].ended));
    await host.engine.submit('job', 1);
    expect(endedAtWrite).toEqual([false]);
    expect(spans).toMatchObject([{ ended: true, status: { code: SpanStatusCode.UNSET } }]);
  });

  it('has the error of a conflict, and of an outage for each entry of a batch', async () => {
    const { telemetry, spans } = startSdk();
    const host = new World().boot({ a: {} }, { telemetry });
    await host.engine.submit('job', 1, { id: 'x' });
    await expect(host.engine.submit('job', 2, { id: 'x' })).rejects.toThrow();
    host.intercept = () => Promise.reject(new Error('down'));
    await expect(host.engine.submitMany([1, 2].map((input) => ({ saga: 'job', input })))).rejects.toThrow();
    expect(spans.slice(1)).toMatchObject(
      ['ConflictError', 'StoreUnavailableError', 'StoreUnavailableError'].map(failedWith),
    );
  });
});

it('exports one span for a tick that two workers try, and none for a skipped one', async () => {
  const { telemetry, named } = startSdk();
  const world = new World();
  const hosts = [1, 2].map(() => world.boot({ a: { takes: 10 * MINUTE } }, { telemetry }));
  await hosts[0].engine.schedule('s', { cron: '* * * * *', saga: 'job', input: 1 });
  for (const host of hosts) host.work();
  await world.run(3 * MINUTE + 1_000);
  const { executions } = await hosts[0].engine.list();
  const exported = named('tick job').filter(({ ended }) => ended);
  expect(exported.map(({ attributes }) => attributes['juggle.execution.id'])).toEqual([executions[0].id]);
});

describe("a queue's send", () => {
  function sqs(telemetry, answer = (Entries) => ({ Successful: Entries })) {
    const batches = [];
    const send = async ({ input: { Entries } }) => {
      if (Entries?.[0].MessageBody) batches.push(Entries);
      if (Entries) return answer(Entries);
      return { Messages: batches.shift()?.map(({ MessageAttributes }) => ({ MessageId: 'm', MessageAttributes })) };
    };
    return { queue: sqsQueue({ client: { send }, queueUrl: 'jobs', telemetry }), batches };
  }

  it("is the parent of its message's span, which links to the consumer's own", async () => {
    const { telemetry, tree, under, named } = startSdk();
    const { queue } = sqs(telemetry);
    await under('request', () => queue.send(['a']));
    await under('poller', () =>
      lastValueFrom(of(0).pipe(consumeQueue(queue, { telemetry, maxConcurrent: 1, process() {} }))),
    );
    expect(tree()).toEqual(['request', 'request > send jobs', 'poller', 'request > send jobs > process jobs']);
    expect(named('send jobs')).toMatchObject([{ ended: true, kind: SpanKind.PRODUCER }]);
    expect(named('process jobs')[0].links.map(({ context }) => context.spanId)).toEqual(
      ['send jobs', 'poller'].map((name) => named(name)[0].spanContext().spanId),
    );
  });

  it('has the error of a refusal', async () => {
    const { telemetry, spans } = startSdk();
    await expect(sqs(telemetry, () => ({})).queue.send(['a'])).rejects.toThrow();
    expect(spans).toMatchObject([failedWith('SendError')]);
  });

  it("counts its headers towards SQS's size, and leaves them off a message that has no room", async () => {
    const { queue, batches } = sqs(startSdk().telemetry);
    await queue.send([2 ** 19, 2 ** 19, 2 ** 20].map((size) => 'x'.repeat(size)));
    const names = batches.map((batch) => batch.map(({ MessageAttributes = {} }) => Object.keys(MessageAttributes)));
    expect(names).toEqual([[['traceparent']], [['traceparent']], [[]]]);
  });

  it('gives each entry of a Redis Stream the field traceparent', async () => {
    const { telemetry, spans } = startSdk();
    const sent = [];
    const client = { eval: async (...args) => sent.push(JSON.stringify(args)), duplicate() {} };
    await redisQueue({ client, stream: 'jobs', group: 'g', telemetry }).send(['a']);
    const { traceId, spanId } = spans[0].spanContext();
    const entries = JSON.stringify([['body', 'a', 'traceparent', `00-${traceId}-${spanId}-01`]]);
    expect(sent).toEqual([expect.stringContaining(JSON.stringify(entries))]);
  });
});
