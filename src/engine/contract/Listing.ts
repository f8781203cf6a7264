import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';
import type { ExecutionSummary } from './DurableExecution.js';

/** Which executions to list. */
export interface ListOptions {
  status?: ExecutionStatus;
  saga?: string;
  owner?: string;
  partition?: string;
  /** Only those that have an open `waitFor`, or with `false` have none. */
  waitingForSignal?: boolean;
  /** From 1 to 1,000. Default: 50. */
  limit?: number;
  /** The `cursor` or `newerCursor` of another page. */
  cursor?: string;
}

/** One page of a listing, newest first. */
export interface ExecutionPage {
  readonly executions: readonly ExecutionSummary[];
  /** Set if there is a page of older ones. */
  readonly cursor?: string;
  /** Set if there is a page of newer ones. Pass it as `cursor`. */
  readonly newerCursor?: string;
}

/** Which executions to count. */
export interface CountOptions {
  saga?: string;
  owner?: string;
}

/** How many executions have each status. 10,000 means that many or more. */
export type ExecutionCounts = Readonly<Record<ExecutionStatus, number>>;
