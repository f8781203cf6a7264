import { setImmediate as turn } from 'node:timers/promises';
import { context, diag, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { defer, lastValueFrom, NEVER, of, tap, timer, toArray, VirtualTimeScheduler } from 'rxjs';
import { consumeQueue, juggleMap, processBatches, processTasks, type ProcessTasksConfig } from 'rxjs-juggle';
import { openTelemetry } from 'rxjs-juggle/otel';
import { sqsQueue } from 'rxjs-juggle/sqs';
import { memoryQueue } from 'rxjs-juggle/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { broken, startSdk } from './sdk.js';

function tasks(backlog: any[], config: Partial<ProcessTasksConfig<any>>) {
  const pull = (limit: number) => backlog.splice(0, limit);
  return of(0).pipe(processTasks({ maxConcurrent: 1, pull, process: () => {}, ...config } as ProcessTasksConfig<any>));
}
const all = (events: ReturnType<typeof tasks>) => lastValueFrom(events.pipe(toArray()));

describe('the telemetry of tasks', () => {
  const kinds: Record<string, (mark: () => void) => unknown> = {
    'a plain function': (mark) => mark(),
    'a promise': (mark) => turn().then(mark),
    // oxlint-disable-next-line no-thenable
    'a lazy promise': (mark) => ({ then: (resolve: any) => resolve(mark()) }),
    'an Observable': (mark) => timer(0).pipe(tap(mark)),
    'a promise of an Observable': async (mark) => defer(() => turn()).pipe(tap(mark)),
    'an async generator': async function* (mark) {
      yield turn();
      mark();
    },
  };

  it.each(Object.keys(kinds))('nests the spans of %s in its attempt, and nothing that follows it', async (kind) => {
    const { telemetry, tree, mark, under } = startSdk({ name: 'mail' });
    const events = tasks(['a', 'b'], { telemetry, process: (task) => kinds[kind](() => mark(task)) });
    await under('job', () => all(events.pipe(tap(({ type }) => type === 'taskCompleted' && mark('heard')))));
    expect(tree()).toEqual([
      'job',
      ...['a', 'b'].flatMap((task) => ['job > process mail', `job > process mail > ${task}`, 'job > heard']),
    ]);
  });

  it('gives each attempt of juggleMap a span', async () => {
    const { telemetry, tree, mark, under } = startSdk();
    const project = (name: string, _, { attempt }) => turn().then(() => (attempt === 1 ? JSON.parse('') : mark(name)));
    await under('job', () => lastValueFrom(of('a').pipe(juggleMap(project, { telemetry, retry: 1 }))));
    expect(tree()).toEqual([
      'job',
      'job > process juggleMap',
      'job > process juggleMap',
      'job > process juggleMap > a',
    ]);
  });

  it('does not nest a retry in the attempt before it', async () => {
    const { telemetry, tree } = startSdk();
    await all(tasks([1], { telemetry, retry: 1, process: () => timer(0).pipe(tap(() => JSON.parse(''))) }));
    expect(tree()).toEqual(['process processTasks', 'process processTasks']);
  });

  it('gives each attempt a span, which ends with it however it ends', async () => {
    const { telemetry, spans } = startSdk();
    const scheduler = new VirtualTimeScheduler();
    const attempts = [() => NEVER, () => JSON.parse('hunter2'), () => 'done', () => new Promise(() => {}), () => NEVER];
    const config = { telemetry, scheduler, timeout: 10, retry: 2, close: timer(1_000, scheduler), closeTimeout: 0 };
    tasks([1, 2], { ...config, abortGrace: 5, process: () => attempts.shift()!() }).subscribe();
    scheduler.flush();
    tasks([3], { telemetry, process: () => NEVER })
      .subscribe()
      .unsubscribe();

    expect(
      spans.map(({ attributes: it, status, ended }) => [
        it['juggle.attempt'],
        it['juggle.outcome'],
        it['error.type'],
        status.code,
        ended,
      ]),
    ).toEqual([
      [1, 'failed', 'TimeoutError', SpanStatusCode.ERROR, true],
      [2, 'failed', 'SyntaxError', SpanStatusCode.ERROR, true],
      [3, 'completed', undefined, SpanStatusCode.UNSET, true],
      [1, 'abandoned', 'TimeoutError', SpanStatusCode.ERROR, true],
      [1, 'aborted', undefined, SpanStatusCode.UNSET, true],
    ]);
  });

  it.each([false, true])(
    'records no task or result, and a message only if recordExceptions (%s)',
    async (recordExceptions) => {
      const { telemetry, spans } = startSdk({ recordExceptions });
      const process = (task: string) => (task === 'bad' ? Promise.reject(new Error('MESSAGE')) : 'RESULT');
      await all(tasks(['TASK', 'bad'], { telemetry, process }));
      const recorded = JSON.stringify(
        spans.map(({ name, attributes, status, events }) => [name, attributes, status, events]),
      );
      expect(recorded).not.toMatch(/TASK|RESULT/);
      expect(recorded.includes('MESSAGE')).toBe(recordExceptions);
    },
  );

  it('counts slots and endings, and times the wait for a slot', async () => {
    const { telemetry, metric } = startSdk();
    const scheduler = new VirtualTimeScheduler(undefined, 4_000);
    const process = (ms: number) => (ms ? timer(ms, scheduler) : JSON.parse(''));
    tasks([2_000, 0, 9_000], { telemetry, scheduler, prefetch: 2, process }).subscribe();
    scheduler.flush();

    const processor = { 'juggle.processor': 'processTasks' };
    expect(await metric('juggle.task.active')).toEqual([{ ...processor, value: 1 }]);
    expect(await metric('juggle.task.start_delay')).toEqual([{ ...processor, count: 3, sum: 4 }]);
    const endings = ['completed', 'failed'].map((outcome) => ({ ...processor, 'juggle.outcome': outcome }));
    expect(await metric('juggle.task.ended')).toEqual(endings.map((it) => ({ ...it, value: 1 })));
    expect(await metric('juggle.task.duration')).toMatchObject(endings.map((it) => ({ ...it, count: 1 })));
    expect(await metric('juggle.attempt.duration')).toMatchObject([{ count: 1 }, { 'error.type': 'SyntaxError' }]);
  });

  it('traces batches', async () => {
    const { telemetry, tree } = startSdk();
    const batches = [[1, 2], []];
    await lastValueFrom(
      of(0).pipe(processBatches({ telemetry, nextBatch: () => batches.shift()!, processBatch() {} })),
    );
    expect(tree()).toEqual(['process processBatches']);
  });

  it.each([
    ['providers', () => ({ tracerProvider: broken, meterProvider: broken })],
    ['a tracer', () => ({ tracerProvider: { getTracer: () => broken } })],
    ['spans', () => ({ tracerProvider: { getTracer: () => ({ startSpan: () => broken }) } })],
    ['metrics', () => ({ meterProvider: { getMeter: () => new Proxy({}, { get: () => () => broken }) } })],
    ['a context manager', () => void vi.spyOn(context, 'with').mockImplementation(broken.with)],
  ])('does each task once, and logs the fault, with %s that throw', async (_, config: () => any) => {
    const logged = vi.spyOn(diag, 'error');
    onTestFinished(() => void vi.restoreAllMocks());
    const process = vi.fn((n: number) => (n === 3 ? JSON.parse('') : of(n)));
    const events = await all(tasks([1, 2, 3], { telemetry: openTelemetry(config()), process }));
    expect(events.flatMap((it: any) => it.result ?? it.error?.name ?? [])).toEqual([1, 2, 'SyntaxError']);
    expect(process).toHaveBeenCalledTimes(3);
    expect(logged).toHaveBeenCalled();
  });

  it('refuses what is no telemetry', () => {
    expect(() => tasks([], { telemetry: openTelemetry as any })).toThrow(
      'processTasks: telemetry must be the result of openTelemetry(), but is a function',
    );
    expect(() => openTelemetry({ tracerProvider: {} as any })).toThrow(
      'tracerProvider must be an object with getTracer()',
    );
  });
});

describe('the telemetry of consumeQueue', () => {
  const sender = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16) };

  it("follows the conventions for messaging, and continues the sender's trace", async () => {
    const { telemetry, spans, metric } = startSdk();
    const queue = memoryQueue();
    await queue.send([`00-${sender.traceId}-${sender.spanId}-01`, 'no trace']);
    const header = ({ body }: { body: string }, name: string) => (name === 'traceparent' ? body : undefined);
    const messaging = { system: 'rabbitmq', destination: 'orders', header };
    const process = ({ id }: { id: string }) => id;
    const events = await all(
      of(0).pipe(consumeQueue({ ...queue, messaging }, { telemetry, maxConcurrent: 1, process })) as any,
    );

    const dimensions = {
      'messaging.system.name': 'rabbitmq',
      'messaging.destination.name': 'orders',
      'messaging.operation.name': 'process',
      'messaging.operation.type': 'process',
    };
    const [first, second] = events.flatMap((it) => (it.type === 'taskCompleted' ? [it.result] : []));
    const common = (id: unknown) => ({
      name: 'process orders',
      kind: SpanKind.CONSUMER,
      attributes: { ...dimensions, 'messaging.message.id': id },
    });
    expect(spans).toMatchObject([
      { ...common(first), parentSpanContext: sender, links: [{ context: sender }] },
      { ...common(second), parentSpanContext: undefined, links: [] },
    ]);
    expect(await metric('messaging.process.duration')).toMatchObject([{ ...dimensions, count: 2 }]);
    expect(await metric('messaging.client.consumed.messages')).toEqual([{ ...dimensions, value: 2 }]);
  });

  it("names an SQS queue, and finds the sender in a message's attributes", async () => {
    const { telemetry, spans } = startSdk();
    const traceparent = { DataType: 'String', StringValue: `00-${sender.traceId}-${sender.spanId}-01` };
    const answers = [{ Messages: [{ MessageId: 'm1', ReceiptHandle: 'r1', MessageAttributes: { traceparent } }] }];
    const client: any = { send: async () => answers.shift() ?? { Successful: [{ Id: '0' }] } };
    const queue = sqsQueue({ client, queueUrl: 'http://127.0.0.1/000000000000/orders.fifo' });
    await lastValueFrom(of(0).pipe(consumeQueue(queue, { telemetry, maxConcurrent: 1, process() {} })));
    const attributes = { 'messaging.system.name': 'aws.sqs', 'messaging.message.id': 'm1' };
    expect(spans).toMatchObject([{ name: 'process orders.fifo', parentSpanContext: sender, attributes }]);
  });

  it('traces a queue that says nothing of itself', async () => {
    const { telemetry, tree } = startSdk();
    const queue = memoryQueue();
    await queue.send(['one']);
    await lastValueFrom(of(0).pipe(consumeQueue(queue, { telemetry, maxConcurrent: 1, process() {} })));
    expect(tree()).toEqual(['process']);
  });
});
