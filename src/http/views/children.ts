// One page of a container's children. The server cuts it from all of them, and so does the page if it was sent all.
import type { ExecutionStep } from '../../../operators/saga/events/Execution.js';
import { hasFailed } from './urgency.js';

export interface ChildrenQuery {
  /** Any of these. `failed` also matches a node that has been rolled back since. Default: all. */
  readonly statuses?: readonly string[] | undefined;
  /** The position from which to look, which for an item is its number. */
  readonly from: number;
  readonly limit: number;
}

export function pageOf<S extends ExecutionStep>(
  children: readonly S[],
  { statuses, from, limit }: ChildrenQuery,
): { steps: S[]; cursor?: string } {
  const matches = (step: S): boolean =>
    !statuses || statuses.includes(step.status) || (statuses.includes('failed') && hasFailed(step));
  const steps: S[] = [];
  for (const [position, step] of children.entries()) {
    if (position < from || !matches(step)) continue;
    if (steps.length === limit) return { steps, cursor: String(position) };
    steps.push(step);
  }
  return { steps };
}

/** The children of the node at `path`, or `undefined` if there is no such node. */
export function childrenAt(steps: readonly ExecutionStep[], path: string): readonly ExecutionStep[] | undefined {
  const step = steps.find((it) => `${path}/`.startsWith(`${it.path}/`));
  if (!step) return undefined;
  return step.path === path ? (step.children ?? []) : childrenAt(step.children ?? [], path);
}
