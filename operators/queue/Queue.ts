import type { Messaging } from '../attempt/Telemetry.js';
import type { Work } from '../attempt/work.js';

/** One delivery of a message. A queue makes a new object for each delivery, and is given that same object back. */
export interface Message {
  /** The same in every delivery. */
  readonly id: string;
  readonly body: string;
  /** 1 for the first delivery. */
  readonly receiveCount: number;
  /** Messages of one group run one at a time, in order. */
  readonly group?: string;
}

/** A message for which a call did not succeed. */
export interface Refused<M> {
  readonly message: M;
  readonly error: unknown;
  /** Whether the same call might succeed later. */
  readonly retryable: boolean;
}

/** What each call of a queue is told. */
export interface QueueContext {
  /** Fires when the call is past its deadline, or its result is no longer needed. */
  readonly signal: AbortSignal;
}

/** What a `receive` is told. */
export interface ReceiveContext extends QueueContext {
  /**
   * The same signal in every receive of one consumer, which fires when that consumer closes. A receive that can stop
   * waiting without stranding a message should then answer, and the adapter closes what it kept open for the consumer.
   */
  readonly closing?: AbortSignal;
}

/**
 * A queue that hides a message while a consumer has it. An adapter only translates: `consumeQueue` does the batching,
 * renewing and retrying. An `ack` or `hide` that throws has refused all its messages, as retryable. It is then made
 * again, so each must be safe to repeat.
 *
 * A delivery is *stale* once its message has been delivered again. It must not disturb the new holder: see `hide`.
 */
export interface Queue<M extends Message = Message> {
  /** The most messages that one call takes or gives. */
  readonly maxBatch: number;
  /** The most messages that a consumer asks for at once, unless it has a `maxPullSize`. Default: `maxBatch`. */
  readonly pullSize?: number;
  /** The milliseconds for which `receive` hides a message. */
  readonly lease: number;
  /** The milliseconds from its receive after which no `hide` keeps a message hidden. Default: none. */
  readonly maxLease?: number;
  /** What `telemetry` says of this queue. */
  readonly messaging?: Messaging<M>;
  /**
   * Gives up to `limit` messages, and may wait for some. It withholds a group while an earlier message is hidden.
   * Several receives may be open at once, and none may hold up an `ack` or a `hide`.
   */
  readonly receive: (limit: number, context: ReceiveContext) => Work<readonly M[]>;
  /**
   * Deletes messages, and gives those that it could not. A message that is already gone counts as deleted. A stale
   * delivery may delete its message, whose work is done, or be refused for good.
   */
  readonly ack: (messages: readonly M[], context: QueueContext) => Work<readonly Refused<M>[]>;
  /**
   * Hides messages for `ms` from now, where 0 gives them back, and gives those that it could not. A stale delivery
   * changes nothing and is refused for good, which is how its consumer learns to stop. One whose lease has run out,
   * and that is not yet stale, may be taken or refused.
   */
  readonly hide: (messages: readonly M[], ms: number, context: QueueContext) => Work<readonly Refused<M>[]>;
}
