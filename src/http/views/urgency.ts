// Which children of a container matter most. The server sends those, and the page shows those.
import { CancelledError } from '../../../operators/saga/events/CancelledError.js';
import type { ExecutionStep } from '../../../operators/saga/events/Execution.js';

/** Whether a node was stopped by a cancel, or by a failure elsewhere. The server has its error, and tells the page. */
export function wasStopped({ error, stopped }: ExecutionStep & { readonly stopped?: true }): boolean {
  return stopped ?? error instanceof CancelledError;
}

/** Whether a node ended in a failure of its own, whatever its compensation has done since. */
export function hasFailed(step: ExecutionStep): boolean {
  if (wasStopped(step)) return false;
  return step.status === 'failed' || (step.error !== undefined && step.finishedAt !== undefined);
}

/** Whether a node, or one within it, failed or could not be undone. */
export function hasTrouble(step: ExecutionStep): boolean {
  return step.status === 'compensationFailed' || hasFailed(step) || (step.children?.some(hasTrouble) ?? false);
}

export function isUnderWay({ status }: ExecutionStep): boolean {
  return status === 'running' || status === 'waiting' || status === 'compensating';
}

function isNotUndone(step: ExecutionStep): boolean {
  return step.status === 'compensationFailed' || (step.children?.some(isNotUndone) ?? false);
}

const RANKS = [isNotUndone, hasTrouble, isUnderWay, wasStopped, (step: ExecutionStep) => step.status === 'pending'];

/** The first `count` nodes by rank, and within a rank in their own order. */
export function mostUrgent<S extends ExecutionStep>(steps: readonly S[], count: number): S[] {
  const ranked: S[][] = Array.from({ length: RANKS.length + 1 }, () => []);
  // A node of no rank is at -1, and so last.
  for (const step of steps) ranked.at(RANKS.findIndex((fits) => fits(step)))?.push(step);
  return ranked.flat().slice(0, count);
}
