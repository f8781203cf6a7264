// What the emulator cannot show, against a client that answers as it is told to.
import { finalize, NEVER, Subject } from 'rxjs';
import { consumeQueue, type Refused, type SendError } from 'rxjs-juggle';
import { type SqsMessage, sqsQueue, type SqsQueueConfig } from 'rxjs-juggle/sqs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { rejectAfter, resolveAfter } from '../support/timeline.js';

type Entry = { Id: string; MessageBody?: string };
type Input = { Entries: Entry[] } & Record<string, unknown>;

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const context = () => ({ signal: new AbortController().signal });
const message = (id: string): SqsMessage => ({
  id,
  body: id,
  receiveCount: 1,
  raw: { ReceiptHandle: `receipt ${id}` },
});
const acceptAll = ({ Entries }: Input) => ({ Successful: Entries });
const refusal = (sending: Promise<void>) =>
  sending.then(
    () => expect.unreachable(),
    (error: SendError) => error,
  );

function fake(answer: (input: Input) => unknown, config: Partial<SqsQueueConfig> = {}) {
  const inputs: Input[] = [];
  const signals: AbortSignal[] = [];
  const send = async ({ input }: { input: Input }, { abortSignal }: { abortSignal: AbortSignal }) => {
    inputs.push(input);
    signals.push(abortSignal);
    return answer(input);
  };
  return { queue: sqsQueue({ client: { send } as never, queueUrl: 'jobs', ...config }), inputs, signals };
}

describe('receive', () => {
  it('long-polls for at most 10 messages, and takes a reply without Messages as none', async () => {
    const { queue, inputs } = fake(() => ({}));
    expect(await queue.receive(50, context())).toEqual([]);
    expect(inputs).toMatchObject([{ MaxNumberOfMessages: 10, WaitTimeSeconds: 20, VisibilityTimeout: 30 }]);
  });

  it.each([
    ['jobs', undefined, undefined],
    ['jobs.fifo', 'tenant', expect.any(String)],
  ])('from %s gives the group %s', async (queueUrl, group, attemptId) => {
    const raw = { MessageId: 'm', Body: 'b', Attributes: { MessageGroupId: 'tenant', ApproximateReceiveCount: '3' } };
    const { queue, inputs } = fake(() => ({ Messages: [raw] }), { queueUrl });
    expect(await queue.receive(1, context())).toEqual([{ id: 'm', body: 'b', receiveCount: 3, group, raw }]);
    expect(inputs[0]?.ReceiveRequestAttemptId).toEqual(attemptId);
  });

  it('cuts off an aborted poll only once its answer is overdue', () => {
    const overdue = new AbortController();
    const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValue(overdue.signal);
    const { queue, signals } = fake(() => new Promise(() => {}));
    const caller = new AbortController();
    void queue.receive(1, { signal: caller.signal });
    caller.abort('left');
    expect([signals[0]?.aborted, timeout.mock.calls]).toEqual([false, [[25_000]]]);
    overdue.abort();
    expect(signals[0]?.reason).toBe('left');
  });
});

describe('ack and hide', () => {
  it('tell apart two deliveries of one message, and round up to seconds', async () => {
    const { queue, inputs, signals } = fake(acceptAll);
    const given = context();
    expect(await queue.hide([message('a'), message('a')], 1_001, given)).toEqual([]);
    expect(inputs[0]?.Entries).toEqual([
      { Id: '0', ReceiptHandle: 'receipt a', VisibilityTimeout: 2 },
      { Id: '1', ReceiptHandle: 'receipt a', VisibilityTimeout: 2 },
    ]);
    expect(signals[0]).toBe(given.signal);
  });

  it('make no call for no messages, which SQS would refuse', async () => {
    const { queue, inputs } = fake(acceptAll);
    await Promise.all([queue.ack([], context()), queue.hide([], 0, context()), queue.send([])]);
    expect(inputs).toEqual([]);
  });

  it('give each entry that a reply does not confirm', async () => {
    const { queue } = fake(() => ({
      Successful: [{ Id: '0' }],
      Failed: [
        { Id: '3', SenderFault: true, Code: 'RequestThrottled', Message: 'Slow down' },
        { Id: '1', SenderFault: true, Code: 'InvalidParameterValue', Message: 'Beyond the limit' },
        { Id: '2', SenderFault: false, Code: 'InternalError', Message: 'Sorry' },
      ],
    }));
    const refused = (await queue.ack(['a', 'b', 'c', 'd', 'e'].map(message), context())) as Refused<SqsMessage>[];
    expect(refused.map((it) => [it.message.id, String(it.error), it.retryable])).toEqual([
      ['b', 'InvalidParameterValue: Beyond the limit', false],
      ['c', 'InternalError: Sorry', true],
      ['d', 'RequestThrottled: Slow down', true],
      ['e', 'Error: SQS did not confirm this message', true],
    ]);
  });

  it.each([
    ['QueueDoesNotExist', 400, false],
    ['AccessDenied', 403, false],
    ['RequestThrottled', 400, true],
    ['ThrottlingException', 403, true],
    ['ExpiredToken', 403, true],
    ['Unknown', 429, true],
    ['InternalFailure', 500, true],
    ['Error', undefined, true],
  ])('take %s with status %s as retryable: %s', async (name, httpStatusCode, retryable) => {
    const error = Object.assign(new Error(), { name, $metadata: { httpStatusCode } });
    const { queue } = fake(() => Promise.reject(error));
    expect(await queue.hide([message('a')], 0, context())).toEqual([{ message: message('a'), error, retryable }]);
  });
});

describe('send', () => {
  it('fills a batch to exactly 1 MiB', async () => {
    const { queue, inputs } = fake(acceptAll);
    const half = 'x'.repeat(512 * 1024);
    await queue.send([half, half, 'x']);
    expect(inputs.map(({ Entries }) => Entries.length)).toEqual([2, 1]);
  });

  it.each([
    ['jobs', 5],
    ['jobs.fifo', 1],
  ])('to %s keeps %i calls open', (queueUrl, open) => {
    vi.useFakeTimers();
    const { queue, inputs } = fake(() => new Promise(() => {}), { queueUrl });
    void queue.send(Array(100).fill('a'));
    expect(inputs).toHaveLength(open);
  });

  it('to a FIFO queue holds back the rest of a group once one of its messages is refused', async () => {
    const { queue, inputs } = fake(
      ({ Entries }) => ({ Successful: Entries.filter(({ MessageBody }) => MessageBody !== '4') }),
      { queueUrl: 'jobs.fifo' },
    );
    const messages = Array.from({ length: 14 }, (_, n) => ({ body: String(n), group: n % 2 ? 'odd' : 'even' }));
    const { refused } = await refusal(queue.send(messages));
    expect(refused.map((it) => it.message)).toEqual([4, 6, 8, 10, 12].map((n) => messages[n]));
    const batches = inputs.map(({ Entries }) => Entries.map(({ MessageBody }) => MessageBody).join());
    expect(batches).toEqual(['0,1', '2,3', '4,5', '7', '9', '11', '13']);
  });

  it('gives up on a call after 30 seconds', async () => {
    vi.useFakeTimers();
    const { queue, signals } = fake(() => new Promise(() => {}));
    const sending = refusal(queue.send(['a']));
    await vi.advanceTimersByTimeAsync(30_000);
    expect((await sending).refused).toMatchObject([{ error: { name: 'TimeoutError' }, retryable: true }]);
    expect(signals[0]?.aborted).toBe(true);
  });

  it('stops at its signal, and names all that was not confirmed', async () => {
    const { queue, inputs, signals } = fake(() => new Promise(() => {}));
    const caller = new AbortController();
    const sending = refusal(queue.send(Array(70).fill('a'), { signal: caller.signal }));
    caller.abort(new Error('stop'));
    const { refused, cause } = await sending;
    expect([refused.length, cause, inputs.length]).toEqual([70, new Error('stop'), 5]);
    expect(signals.every(({ aborted }) => aborted)).toBe(true);
  });

  it('names what was not confirmed even if the reason for the abort is null', async () => {
    const { queue } = fake(() => new Promise(() => {}));
    const caller = new AbortController();
    const sending = refusal(queue.send(['a'], { signal: caller.signal }));
    caller.abort(null);
    expect((await sending).refused).toEqual([{ message: { body: 'a' }, error: null, retryable: true }]);
  });

  it.each([
    ['text', 'messages must be an array, but is "text"'],
    [['a', { id: 1 }], 'messages[1] must be a string, or an object whose body is one, but is an object'],
    [[{ body: 'a', group: 1 }], 'messages[0].group must be a non-empty string, but is 1'],
    [[{ body: 'a', deduplicationId: '' }], 'messages[0].deduplicationId must be a non-empty string, but is ""'],
  ])('sends nothing of %j', async (messages, complaint) => {
    const { queue, inputs } = fake(acceptAll);
    await expect(queue.send(messages as never)).rejects.toThrow(new TypeError(`sqsQueue: ${complaint}`));
    expect(inputs).toEqual([]);
  });
});

it.each([
  [{ lease: 30 }, 'lease must be milliseconds that make whole seconds, from 1000 to 43200000, but is 30'],
  [{ lease: 0 }, 'lease must be'],
  [{ lease: 43_201_000 }, 'lease must be'],
  [{ waitTime: 21_000 }, 'waitTime must be milliseconds that make whole seconds, from 0 to 20000, but is 21000'],
  [{ queueUrl: undefined }, 'queueUrl must be a non-empty string, but is undefined'],
  [{ client: {} }, 'client must be an SQSClient, but is an object'],
])('refuses the option %o', (config, complaint) => {
  expect(() => fake(acceptAll, config as never)).toThrow(`sqsQueue: ${complaint}`);
});

describe('under the ceiling of 12 hours from a receive', () => {
  const [MINUTE, HOUR] = [60_000, 3_600_000];

  /** Runs one message, which comes after a poll of 20 s, against a client that enforces the ceiling. */
  async function consume(lease: number, process: () => unknown, nackDelay?: number) {
    vi.useFakeTimers({ now: 0 });
    const asked: number[] = [];
    const { queue } = fake(
      ({ Entries }) => {
        if (!Entries) return resolveAfter(20_000, { Messages: [{ MessageId: 'a' }] });
        const { VisibilityTimeout: seconds } = Entries[0] as { VisibilityTimeout?: number };
        if (seconds !== undefined) asked.push(seconds);
        if (Date.now() + (seconds ?? 0) * 1_000 <= 12 * HOUR) return { Successful: Entries };
        return { Failed: [{ Id: '0', Code: 'InvalidParameterValue', SenderFault: true }] };
      },
      { lease },
    );
    const close = new Subject<void>();
    const log: unknown[] = [];
    NEVER.pipe(consumeQueue(queue, { process, maxConcurrent: 1, nackDelay, close })).subscribe((event) => {
      if (event.type === 'taskStarted') close.next();
      if (/Failed|Completed/.test(event.type)) log.push([event.type, 'error' in event ? String(event.error) : '']);
    });
    await vi.advanceTimersByTimeAsync(14 * HOUR);
    return { log, asked };
  }

  it.each([12 * HOUR, HOUR])('a task may take nearly all of them, with a lease of %i ms', async (lease) => {
    const { log } = await consume(lease, () => resolveAfter(12 * HOUR - 2 * MINUTE));
    expect(log).toEqual([['taskCompleted', '']]);
  });

  it('a longer one is aborted before its message shows again', async () => {
    let abortedAt = 0;
    const { log } = await consume(5 * HOUR, () => NEVER.pipe(finalize(() => (abortedAt = Date.now()))));
    expect(log).toEqual([['taskFailed', expect.stringMatching(/^LeaseLostError.* at most 43140000 ms/)]]);
    expect(abortedAt).toBe(12 * HOUR - MINUTE + 20_000);
  });

  it('a nack asks for what is left', async () => {
    const { log, asked } = await consume(HOUR, () => rejectAfter(10_000, 'no'), 24 * HOUR);
    expect([log, asked]).toEqual([[['taskFailed', 'Error: no']], [12 * 3_600 - 60]]);
  });
});
