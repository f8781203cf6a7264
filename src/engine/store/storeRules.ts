import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';

/** Every status. */
export const STATUSES: readonly ExecutionStatus[] = [
  'pending',
  'running',
  'compensating',
  'completed',
  'failed',
  'cancelled',
  'stuck',
  'discarded',
];

/** Whether an execution has ended for good. A stuck one has not: it may be resumed. */
export function isFinished(status: ExecutionStatus): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled' || status === 'discarded';
}

/** The wake time of an execution that only a write can wake. Unlike `Infinity`, every database holds it. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/** A value for each status. */
export function byStatus<T>(valueOf: (status: ExecutionStatus) => T): Record<ExecutionStatus, T> {
  return Object.fromEntries(STATUSES.map((status) => [status, valueOf(status)])) as Record<ExecutionStatus, T>;
}
