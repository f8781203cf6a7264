import { amend, type Place, type Scope, setStatus } from './drafts.js';
import type { Cause } from './state.js';

/**
 * Carries a failure outwards, from branch to branch, until a list tolerates the item that it came from, or it meets a
 * race that has been won.
 *
 * @param damage An abandoned attempt or a failed compensation, which nothing tolerates.
 * @param item The node from which it reaches the first branch.
 */
export function spread({ branch, outer }: Scope, cause: Cause | undefined, damage?: Cause, item?: Place['node']): void {
  const { tolerance, winner } = branch.setup;
  if (!damage && (winner || item?.body?.setup.tolerated)) return;
  if (!damage && item?.body && tolerance && !isHalted({ branch, outer })) {
    amend(branch, { tolerance: tolerance - 1 });
    amend((item.body = { ...item.body }), { tolerated: true });
    return;
  }
  // Why a loser stopped is nothing to the execution. That it cannot be undone is.
  branch.cause ??= winner ? damage : cause;
  if (damage) branch.damaged = true;
  if (outer) spread(outer, branch.cause, damage, outer.node);
}

function isHalted({ branch, outer }: Scope): boolean {
  return (branch.cause ?? branch.setup.winner) !== undefined || (outer !== undefined && isHalted(outer));
}

/** Whether a compensation is a tolerated item's or a loser's. The execution's start only when every container has settled. */
export function isUndoneAlone({ outer }: Scope): boolean {
  return outer !== undefined && (outer.node.finishedAt === undefined || isUndoneAlone(outer));
}

/** A container that has settled has no compensation of its own. Its status follows those of the steps in it. */
export function followCompensations({ branch, outer }: Scope, at: number): void {
  if (outer?.node.finishedAt === undefined) return;
  const outcome = branch.damaged ? 'compensationFailed' : 'compensated';
  const node = setStatus(outer, branch.running > 0 ? 'compensating' : outcome);
  node.compensationStartedAt ??= at;
  node.compensationFinishedAt = branch.running > 0 ? undefined : at;
  followCompensations(outer, at);
}
