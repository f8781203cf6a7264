import { finalize, map, NEVER, type Observable, of, switchMap, throwError, timer, VirtualTimeScheduler } from 'rxjs';
import {
  consumeQueue,
  type ConsumeQueueConfig,
  type Message,
  type OutgoingMessage,
  type Queue,
  type QueueEvent,
  type Refused,
} from 'rxjs-juggle';
import { memoryQueue } from 'rxjs-juggle/testing';

type Call = 'receive' | 'ack' | 'hide';
export type Fault = 'retryable' | 'permanent' | undefined;

export interface RigOptions {
  lease?: number;
  maxBatch?: number;
  /** How long the nth call of each kind takes. It takes effect as it is answered; `Infinity` is never. */
  latency?: Partial<Record<Call, number | ((n: number) => number)>>;
  /** Whether the nth `ack` or `hide` refuses a message. */
  refuse?: (call: { kind: 'ack' | 'hide'; n: number; message: Message; ms?: number; now: number }) => Fault;
}

/** A `memoryQueue` in virtual time, with slow and failing calls, and a log of them such as `'250 hide a,b 1000'`. */
export function rig(messages: (string | OutgoingMessage)[], options: RigOptions = {}) {
  const { lease = 1_000, maxBatch, latency = {}, refuse } = options;
  const scheduler = new VirtualTimeScheduler();
  const memory = memoryQueue({ lease, maxBatch, scheduler });
  void memory.send(messages);

  const calls: string[] = [];
  /** The last time at which anything was seen to happen. */
  let lastActive = 0;
  const active = () => void (lastActive = scheduler.now());
  const counts = { receive: 0, ack: 0, hide: 0 };
  const wait = (ms: number): Observable<unknown> => (ms === Infinity ? NEVER : timer(ms, scheduler));

  function answer<T>(kind: Call, details: unknown[], act: (n: number) => T): Observable<T> {
    const n = ++counts[kind];
    calls.push([scheduler.now(), kind, ...details].join(' '));
    const planned = latency[kind] ?? 0;
    const ms = typeof planned === 'number' ? planned : planned(n);
    return (ms === 0 ? of(0) : wait(ms)).pipe(
      map(() => act(n)),
      finalize(active),
    );
  }

  function batch(kind: 'ack' | 'hide', given: readonly Message[], ms?: number) {
    const details = [given.map(({ body }) => body), ...(ms === undefined ? [] : [ms])];
    return answer(kind, details, (n) =>
      given.flatMap((message): Refused<Message>[] => {
        const fault = refuse?.({ kind, n, message, ms, now: scheduler.now() });
        if (fault) return [{ message, error: new Error(fault), retryable: fault === 'retryable' }];
        return ms === undefined ? memory.ack([message]) : memory.hide([message], ms);
      }),
    );
  }

  const queue: Queue = {
    lease,
    maxBatch: memory.maxBatch,
    receive: (limit) => answer('receive', [limit], () => memory.receive(limit)),
    ack: (given) => batch('ack', given),
    hide: (given, ms) => batch('hide', given, ms),
  };

  /** Subscribes a consumer. Its `log` has each task's ending, each failure, and the stream's own ending. */
  function consume(config: Partial<ConsumeQueueConfig>, wakes: Observable<unknown> = NEVER, from: Queue = queue) {
    const events: QueueEvent[] = [];
    const log: string[] = [];
    const note = (...words: unknown[]) => void log.push([scheduler.now(), ...words].join(' '));
    const subscription = wakes
      .pipe(consumeQueue(from, { process: () => {}, maxConcurrent: 10, scheduler, ...config }), finalize(active))
      .subscribe({
        next: (event) => {
          events.push(event);
          if (['pullStarted', 'taskRetrying', 'pulled', 'idle', 'taskStarted', 'tuned'].includes(event.type)) return;
          const about = 'tasks' in event ? event.tasks : 'task' in event ? [event.task] : [];
          const error = 'error' in event ? [nameOf(event.error)] : [];
          note(event.type, ...about.map(({ body }) => body), ...error);
        },
        error: (error) => note('error', nameOf(error)),
        complete: () => note('complete'),
      });
    return { events, log, subscription };
  }

  return {
    scheduler,
    memory,
    queue,
    consume,
    wait,
    fail: (ms: number) => wait(ms).pipe(switchMap(() => throwError(() => new Error('boom')))),
    at: (ms: number, action: () => unknown) => void scheduler.schedule(() => void action(), ms),
    /** The calls of these kinds so far. */
    calls: (...kinds: Call[]) => calls.filter((call) => kinds.some((kind) => call.includes(` ${kind} `))),
    /** Runs until `ms`, and counts the timers left over: those still set, and one if any outlasted all streams and calls. */
    run: (ms = 100_000) => {
      scheduler.maxFrames = ms;
      scheduler.flush();
      return scheduler.actions.length + Number(scheduler.now() > lastActive);
    },
  };
}

function nameOf(error: unknown): string {
  const { name, message } = error as Error;
  return name === 'Error' ? message : name;
}

/** Messages whose group is their first letter. */
export const grouped = (...bodies: string[]) => bodies.map((body) => ({ body, group: body[0] }));
export const many = (count: number) => Array.from({ length: count }, (_, index) => String(index));
