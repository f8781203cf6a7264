import { plannedIn } from '../decisions/planned.js';
import type { PlannedNode } from '../definition/Plan.js';
import type { Outline } from '../events/SagaEvent.js';
import { nodesIn } from '../state/paths.js';
import { isFinished, isUnsettled, type NodeState } from '../state/state.js';
import { CompensationActivity } from './CompensationActivity.js';
import type { Frame } from './Frame.js';
import { activityOf, launch } from './launch.js';
import { earn, shareOf } from './percent.js';

/**
 * Brings a new frame up to what the log says of its branch, which may be nothing, or all that another worker did.
 * The frame has another turn afterwards, and this is called until it is `entered`.
 */
export function enter(frame: Frame): void {
  const { host, plan, container, branch, path } = frame;
  const contains = container?.contains ?? 'nodes';
  host.review(frame);
  if (contains === 'nodes' && !frame.mount?.undoing && differs(branch.setup, plan.outline)) {
    return frame.learn({ type: 'replanned', branch: path, ...plan.outline });
  }
  frame.entered = true;
  frame.noticeStop();
  if (contains === 'nodes' && !frame.halted) watchDeadline(frame);
  if (branch.finished + branch.running === 0) return;
  if (contains === 'items' && host.wakeItems && !frame.halted) return host.wakeItems(frame);

  for (const state of nodesIn(branch, path)) {
    const node = plannedIn(plan, contains === 'items', state.name);
    if (node && isFinished(state) && !frame.mount?.undoing)
      earn(frame, shareOf(frame, node), state.status === 'skipped' ? 0 : undefined);
    if (node && isUnsettled(state)) takeUp(frame, node, state);
  }
}

function differs(one: Outline, other: Outline): boolean {
  const keyOf = ({ steps, kinds }: Outline): string => JSON.stringify([steps, kinds]);
  return one.steps !== other.steps && keyOf(one) !== keyOf(other);
}

function watchDeadline(frame: Frame): void {
  const { host, plan, branch, path } = frame;
  const deadlineAt = branch.setup.deadlineAt ?? host.scheduler.now() + plan.deadline;
  if (deadlineAt === Infinity) return;
  if (branch.setup.deadlineAt === undefined) frame.learn({ type: 'deadlineSet', branch: path, deadlineAt });
  frame.watch(deadlineAt);
}

function takeUp(frame: Frame, node: PlannedNode, { status }: NodeState): void {
  const undoing = status === 'compensating';
  if (!('plan' in node)) {
    launch(
      frame,
      undoing && node.kind === 'step' ? new CompensationActivity(frame, node) : activityOf(frame, node),
      [],
    );
  } else if (!undoing || frame.container?.contains !== 'items') {
    // A list's rollback comes to its items again by itself, in their order.
    frame.open(node, undoing);
  }
}
