import { itemOf } from '../definition/kinds/child.js';
import type { Plan, PlannedNode } from '../definition/Plan.js';
import { setupOf } from '../state/state.js';

/** The definition of the node `name` in a branch: one of the nodes of `plan`, or in a list, an item of `plan`. */
export function plannedIn(plan: Plan, inList: boolean, name: string): PlannedNode | undefined {
  return inList ? itemOf(plan, name) : plan.nodes[setupOf(plan.outline).positions?.get(name) ?? plan.nodes.length];
}

/** The definition of the node at `path`, if `plan` can have one there. */
export function plannedAt(plan: Plan, path: string): PlannedNode | undefined {
  let node: PlannedNode | undefined = itemOf(plan, '');
  for (const name of path.split('/')) {
    if (!node || !('plan' in node)) return undefined;
    const inList: boolean = node.contains === 'items';
    node = !inList || /^(0|[1-9]\d{0,3})$/.test(name) ? plannedIn(node.plan, inList, name) : undefined;
  }
  return node;
}
