import type { PlannedNode } from '../definition/Plan.js';
import type { Frame } from './Frame.js';

/** A node's part of the root's total weight. A container's is split among its children; a `repeat` keeps its own. */
export function shareOf({ mount, plan, branch }: Frame, { weight }: PlannedNode): number {
  if (!mount) return weight;
  const { holds, nextInput } = mount.node;
  if (nextInput) return 0;
  return (shareOf(mount.parent, mount.node) * weight) / (holds === 'items' ? branch.setup.size : plan.totalWeight) || 0;
}

/** Notes that `amount` more of the root's total weight is done in `frame`. */
export function earn(frame: Frame | undefined, amount: number): void {
  for (; frame; frame = frame.mount?.parent) frame.earned += amount;
}

/** The whole percent that the root has earned, short of 100. It is `NaN` for a saga that weighs nothing. */
export function percentOf({ earned, plan }: Frame): number {
  // The nudge keeps sums such as 0.1 + 0.7 from rounding down a whole percent.
  return Math.min(Math.floor((100 * earned) / plan.totalWeight + 1e-9), 99);
}
