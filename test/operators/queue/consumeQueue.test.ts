import { concat, filter, map, NEVER, of, startWith, Subject, take, timer } from 'rxjs';
import { consumeQueue, type Message, toTaskStats } from 'rxjs-juggle';
import { memoryQueue } from 'rxjs-juggle/testing';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import { grouped, many, rig } from './rig.js';

describe('consumeQueue', () => {
  it('fills each slot as it comes free, and completes with its source once the queue is empty', () => {
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const queue = memoryQueue();
      void queue.send(['2', '7', '3', '4']);
      const wakes = cold('(w|)');
      const done = '      --2--3-7-(4|)';

      const events = wakes.pipe(consumeQueue(queue, { maxConcurrent: 2, process: ({ body }) => timer(Number(body)) }));
      const completed = events.pipe(filter((event) => event.type === 'taskCompleted'));
      expectObservable(completed.pipe(map(({ task }) => task.body))).toBe(done);
      expectSubscriptions(wakes.subscriptions).toBe('(^!)');
    });
  });

  it('looks for messages every second by default', () => {
    const { consume, calls, run } = rig([]);
    consume({ maxConcurrent: 3 });
    run(2_500);
    expect(calls('receive')).toEqual(['0 receive 3', '1000 receive 3', '2000 receive 3']);
  });

  it('keeps one long poll open while the queue is empty', () => {
    const { consume, calls, run } = rig([], { latency: { receive: 20_000 } });
    consume({ maxConcurrent: 100 });
    run(50_000);
    expect(calls('receive')).toEqual(['0 receive 10', '20000 receive 10', '40000 receive 10']);
  });

  it.each([
    [undefined, 10],
    [3, 3],
  ])('with maxConcurrentPulls %s, opens %i receives once one finds messages', (maxConcurrentPulls, open) => {
    const { consume, calls, run } = rig(many(200), { latency: { receive: 20 } });
    consume({ maxConcurrent: 500, maxConcurrentPulls, process: () => NEVER });
    run(39);
    expect(calls('receive')).toEqual(['0 receive 10', ...Array(open).fill('20 receive 10')]);
  });

  it.each([
    [2, 2],
    [50, 4],
  ])('with maxPullSize %i and batches of 4, asks for %i', (maxPullSize, limit) => {
    const { consume, calls, run } = rig([], { maxBatch: 4 });
    consume({ maxPullSize });
    run(0);
    expect(calls('receive')).toEqual([`0 receive ${limit}`]);
  });

  it('gives up on a receive that never answers, aborts it, and goes on', () => {
    const { consume, queue, memory, run } = rig(many(5));
    const receive = vi.fn(queue.receive).mockReturnValueOnce(NEVER);
    const { log } = consume({}, of(0), { ...queue, receive });
    expect(run()).toBe(0);
    expect(log[0]).toBe('30000 pullFailed TimeoutError');
    expect(receive.mock.calls[0]![1].signal.aborted).toBe(true);
    expect(memory.size).toBe(0);
  });

  it('backs off while receives fail', () => {
    const { consume, queue, run } = rig([]);
    const receive = () => {
      throw new Error('no such queue');
    };
    const { log } = consume({}, NEVER, { ...queue, receive });
    run(60_000);
    expect(log[0]).toBe('0 pullFailed no such queue');
    expect(log.length).toBeLessThan(15);
  });

  it('works through 3,000 synchronous messages without growing the stack', () => {
    const { consume, memory, run } = rig(many(3_000));
    const { log } = consume({ maxConcurrent: 1 }, of(0));
    expect(run()).toBe(0);
    expect([memory.size, log.at(-1)]).toEqual([0, '0 complete']);
  });

  it('keeps apart the state of two subscriptions', () => {
    const { queue, scheduler, wait, calls, run } = rig(['a', 'b']);
    const events = NEVER.pipe(consumeQueue(queue, { maxConcurrent: 1, process: () => wait(100), scheduler }));
    const first = events.subscribe();
    events.subscribe();
    scheduler.schedule(() => first.unsubscribe(), 50);
    run(100);
    expect(calls('ack', 'hide')).toEqual(['50 hide a 0', '100 ack b']);
  });

  it('is counted by toTaskStats', () => {
    const { queue, scheduler, run } = rig(['a', 'b'], { refuse: () => 'permanent' });
    const stats = vi.fn();
    of(0)
      .pipe(consumeQueue(queue, { maxConcurrent: 2, process: () => {}, scheduler }), toTaskStats())
      .subscribe(stats);
    run();
    expect(stats).toHaveBeenLastCalledWith(expect.objectContaining({ completed: 2, ackFailures: 2 }));
  });
});

describe('groups', () => {
  it('runs a group in order, beside other groups', () => {
    const { consume, wait, run } = rig(grouped('a1', 'a2', 'b1'));
    const { log } = consume({ process: () => wait(10) }, of(0));
    run();
    expect(log).toEqual(['10 taskCompleted a1', '10 taskCompleted b1', '20 taskCompleted a2', '20 complete']);
  });

  it('gives back the rest of a group when one fails, and keeps the order', () => {
    const { consume, wait, fail, calls, run } = rig(grouped('a1', 'a2'));
    const { log } = consume({ process: ({ receiveCount }) => (receiveCount === 1 ? fail(10) : wait(10)) });
    run(3_000);
    expect(calls('hide')).toEqual(['10 hide a1 1000', '10 hide a2 0']);
    expect(log).toEqual([
      '10 taskFailed a1 boom',
      '10 taskReleased a2',
      '2010 taskCompleted a1',
      '2020 taskCompleted a2',
    ]);
  });

  it('does not take the queue for empty while a slow ack holds back a group', () => {
    const { consume, run } = rig(grouped('a1', 'a2'), { latency: { ack: 100 } });
    const { log } = consume({ maxConcurrent: 1 }, of(0));
    run();
    expect(log).toEqual(['0 taskCompleted a1', '100 taskCompleted a2', '200 complete']);
  });

  it("goes on receiving during a group's ack while other tasks run", () => {
    const { consume, wait, run } = rig(grouped('a1', 'b1', 'c1'), { latency: { ack: 100 } });
    const { log } = consume({ maxConcurrent: 2, process: ({ body }) => wait(body === 'a1' ? 200 : 10) });
    run(50);
    expect(log).toEqual(['10 taskCompleted b1', '20 taskCompleted c1']);
  });

  it('runs a failed message that comes again through a long poll that was open at its failure', () => {
    const latency = { receive: (n: number) => (n === 1 ? 0 : 2_000) };
    const { consume, fail, run } = rig(grouped('a1'), { latency });
    const { log } = consume({ process: ({ receiveCount }) => (receiveCount === 1 ? fail(10) : undefined) });
    run(3_000);
    expect(log).toEqual(['10 taskFailed a1 boom', '2000 taskCompleted a1']);
  });

  it('is not held up by an ack of a group that keeps failing', () => {
    const { consume, run } = rig(grouped('a1', 'b1'), { refuse: () => 'retryable' });
    const { log } = consume({ maxConcurrent: 1 });
    run(10);
    expect(log).toEqual(['0 taskCompleted a1', '0 taskCompleted b1']);
  });

  it.each([
    { maxPullSize: 10, dead: ['a1', 'a2'], ran: false },
    { maxPullSize: 1, dead: ['a1'], ran: true },
  ])('with maxPullSize $maxPullSize, dead-letters $dead behind a poison message', ({ maxPullSize, dead, ran }) => {
    const { consume, queue, memory, fail, run } = rig(grouped('a1', 'a2'));
    const deadLetters: Message[] = [];
    const receive = (limit: number) => {
      const messages = memory.receive(limit);
      deadLetters.push(...messages.filter(({ receiveCount }) => receiveCount > 3));
      memory.ack(deadLetters);
      return messages.filter((message) => !deadLetters.includes(message));
    };
    const process = ({ body }: Message) => (body === 'a1' ? fail(1) : undefined);
    const { log } = consume({ maxPullSize, process }, NEVER, { ...queue, receive });
    run(20_000);
    expect(deadLetters.map(({ body }) => body)).toEqual(dead);
    expect(log.some((line) => line.endsWith('taskCompleted a2'))).toBe(ran);
  });
});

describe('closing and pausing', () => {
  it('gives back what an open receive returns after the close, before it completes', () => {
    const { consume, wait, memory, calls, run } = rig(many(4), {
      lease: 30_000,
      latency: { receive: 5_000, hide: 10 },
    });
    const process = vi.fn();
    const { log } = consume({ process, close: wait(1_000) });
    expect(run()).toBe(0);
    expect(process).not.toHaveBeenCalled();
    expect(calls('hide')).toEqual(['5000 hide 0,1,2,3 0']);
    expect(log.at(-1)).toBe('5010 complete');
    expect(memory.receive(10)).toHaveLength(4);
  });

  it('gives back waiting messages at once, while others run', () => {
    const { consume, wait, calls, run } = rig(['a', 'b']);
    consume({ maxConcurrent: 1, prefetch: 1, process: () => wait(200), close: wait(10) });
    run();
    expect(calls('ack', 'hide')).toEqual(['10 hide b 0', '200 ack a']);
  });

  it('gives back what still runs at closeTimeout', () => {
    const { consume, wait, calls, run } = rig(['a']);
    const { log } = consume({ process: () => NEVER, close: wait(10), closeTimeout: 100 });
    expect(run()).toBe(0);
    expect(calls('ack', 'hide')).toEqual(['110 hide a 0']);
    expect(log).toEqual(['110 taskReleased a', '110 complete']);
  });

  it('reports a release that the queue refuses', () => {
    const { consume, wait, run } = rig(['a'], { latency: { receive: 20 }, refuse: () => 'permanent' });
    const { log } = consume({ close: wait(10) });
    run();
    expect(log).toEqual(['20 releaseFailed a permanent', '20 taskReleased a', '20 complete']);
  });

  it('finishes its acks before it passes on an error of the source', () => {
    const { consume, wait, fail, memory, run } = rig(['a'], { latency: { ack: 100 } });
    const { log } = consume({ process: () => wait(50) }, fail(10));
    expect(run()).toBe(0);
    expect(log).toEqual(['50 taskCompleted a', '150 error boom']);
    expect(memory.size).toBe(0);
  });

  it('acks a task on whose completion the subscriber leaves', () => {
    const { queue, scheduler, wait, calls, run } = rig(['a', 'b']);
    const process = ({ body }: Message) => wait(body === 'a' ? 10 : 20);
    NEVER.pipe(
      consumeQueue(queue, { maxConcurrent: 2, process, scheduler }),
      filter(({ type }) => type === 'taskCompleted'),
      take(1),
    ).subscribe();
    expect(run()).toBe(0);
    expect(calls('ack', 'hide')).toEqual(['10 ack a', '10 hide b 0']);
  });

  it('gives back what a receive returns long after the stream has ended', async () => {
    const { consume, queue, memory, at, calls, run } = rig(['a']);
    let answer!: (messages: Message[]) => void;
    const reply = new Promise<Message[]>((resolve) => (answer = resolve));
    const { subscription } = consume({}, NEVER, { ...queue, receive: () => reply });
    at(10, () => subscription.unsubscribe());
    run();
    answer(memory.receive(1));
    await reply.then();
    expect(calls('hide')).toEqual(['10010 hide a 0']);
    expect(run()).toBe(0);
  });

  it('gives back waiting messages when paused, and lets running ones finish', () => {
    const { consume, wait, at, calls, run } = rig(['a', 'b']);
    const limit = new Subject<number>();
    consume({ maxConcurrent: limit.pipe(startWith(1)), prefetch: 1, process: () => wait(200) });
    at(10, () => limit.next(0));
    run(5_000);
    expect(calls('ack', 'hide')).toEqual(['10 hide b 0', '200 ack a']);
  });

  it('leaves to another consumer what a receive returns during a pause', () => {
    const { consume, wait, memory, at, run } = rig(many(5), { lease: 30_000, latency: { receive: 2_000 } });
    const paused = consume({ maxConcurrent: concat(of(10), wait(1_000).pipe(map(() => 0)), NEVER) });
    let other!: { log: string[] };
    at(2_001, () => (other = consume({}, of(0), memory)));
    run(3_000);
    expect(paused.log).toEqual(many(5).map((body) => `2000 taskReleased ${body}`));
    expect(other.log).toEqual([...many(5).map((body) => `2001 taskCompleted ${body}`), '2001 complete']);
  });
});

describe('options', () => {
  const queue = memoryQueue({ lease: 1_000 });
  const create = (options: object, from: unknown = queue) =>
    consumeQueue(from as never, { process: () => {}, maxConcurrent: 1, ...options });

  it.each([
    [{ maxConcurrent: NaN }, 'maxConcurrent must be an integer of at least 1, or an Observable, but is NaN'],
    [{ process: 1 }, 'process must be a function, but is 1'],
    [{ maxPullSize: 0 }, 'maxPullSize must be an integer of at least 1, but is 0'],
    [
      { maxConcurrentPulls: Infinity },
      'maxConcurrentPulls must be an integer of at least 1, and finite, but is Infinity',
    ],
    [{ ackDelay: 251 }, 'ackDelay must be from 0 to a quarter of the lease (250), but is 251'],
    [{ ackDelay: -1 }, 'ackDelay must be from 0 to a quarter of the lease (250), but is -1'],
    [{ nackDelay: Infinity }, 'nackDelay must be at least 0 milliseconds, and finite, or a function, but is Infinity'],
  ])('refuses %o', (options, message) => {
    expect(() => create(options)).toThrow(new TypeError(`consumeQueue: ${message}`));
  });

  it.each(['receive', 'ack', 'hide', 'maxBatch', 'lease'])('refuses a queue without %s', (member) => {
    expect(() => create({}, { ...queue, [member]: undefined })).toThrow(`consumeQueue: queue.${member} must be`);
  });

  it('refuses what is no queue', () => {
    expect(() => create({}, 'jobs')).toThrow('consumeQueue: queue must be an object, but is "jobs"');
  });
});
