import type { ExecutionStatus } from '../../../../operators/saga/events/Execution.js';
import type { ExecutionIdentity } from './executions.js';

/** What a consumer of a subscription asks for. */
export interface EndingsRequest {
  readonly subscription: string;
  /** The most to claim: a positive safe integer. */
  readonly limit: number;
  /** The span for which each is hidden. */
  readonly lease: number;
}

/** Names one delivery of an ending. */
export interface EndingReceipt {
  /** A positive safe integer that no other ending of any subscription has had. Older endings have lower ones. */
  readonly id: number;
  /** How often the ending has been claimed, this time included. */
  readonly receiveCount: number;
}

/** One ending, on one subscription. It is a copy, so it outlives a resume or a prune of its execution. */
export interface StoredEnding extends EndingReceipt, Pick<ExecutionIdentity, 'saga' | 'owner' | 'labels'> {
  readonly executionId: string;
  readonly status: ExecutionStatus;
  /** That of the append which ended it. */
  readonly reason: string | undefined;
  readonly finishedAt: number;
}
