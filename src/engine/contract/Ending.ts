import type { Message } from '../../../operators/queue/Queue.js';
import type { ExecutionStatus, StuckReason } from '../../../operators/saga/events/Execution.js';

/** How one execution ended. It holds no value and no error: `get` has those. */
export interface Ending {
  readonly executionId: string;
  readonly saga: string;
  /** A `stuck` execution ends again once it is resumed or discarded. */
  readonly status: Exclude<ExecutionStatus, 'pending' | 'running' | 'compensating'>;
  /** Why it is stuck, or was before it was discarded. */
  readonly reason?: StuckReason;
  readonly owner?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly finishedAt: number;
}

/** One delivery of an ending. Its `id` is the same in each delivery, and its `body` is `ending` as JSON. */
export interface EndingMessage extends Message {
  readonly ending: Ending;
}

/** The options of `endings`. */
export interface EndingsOptions {
  /** Only the endings of this saga. Default: those of all. */
  saga?: string;
}
