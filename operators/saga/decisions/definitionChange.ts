import type { Plan, PlannedNode } from '../definition/Plan.js';
import { nodesIn, pathTo, positionIn } from '../state/paths.js';
import { type Branch, hasMembers, isFinished, type NodeState, type SagaState } from '../state/state.js';
import { plannedIn } from './planned.js';

/** Why the nodes that a log has reached no longer fit `plan`, if they do not. Those that it has not reached may differ. */
export function definitionChange(plan: Plan, state: SagaState): string | undefined {
  return state.status === 'pending' ? undefined : changeIn(plan, state, undefined, state.irreversible);
}

function changeIn(plan: Plan, branch: Branch, path: string | undefined, forwardOnly: boolean): string | undefined {
  let reached = 0;
  for (const node of nodesIn(branch, path)) {
    if (node.status === 'pending' && node.startedAt === undefined) continue;
    const planned = plannedIn(plan, !branch.setup.positions, node.name);
    if (!planned) return `step "${node.path}" was recorded, and is no longer defined`;
    if (planned.stage < reached) return `step "${node.path}" has moved ahead of one that was recorded before it`;
    const change = changeOf(node, planned, forwardOnly);
    if (change) return `step "${node.path}" ${change}`;
    const stays = forwardOnly && !mayRollBackAlone(branch, node);
    const within = 'plan' in planned && changeWithin(planned.plan, node, stays);
    if (within) return within;
    reached = planned.stage;
  }

  const passedOver = plan.outline.steps.slice(0, reached).find((name) => {
    const node = branch.nodes.at(positionIn(branch, name) ?? -1);
    return !node || !isFinished(node);
  });
  return passedOver && `step "${pathTo(path, passedOver)}" has not run, and stands before one that has`;
}

/** The members of a race or switch are settled when it starts, so each must still be there. */
function changeWithin(plan: Plan, node: NodeState, forwardOnly: boolean): string | undefined {
  if (!node.body) return undefined;
  const members = hasMembers(node) ? nodesIn(node.body, node.path) : [];
  const lost = members.find(({ name, kind }) => plannedIn(plan, false, name)?.kind !== kind);
  if (lost) return `step "${lost.path}" was recorded as a ${lost.kind}, and is no longer defined as one`;
  return changeIn(plan, node.body, node.path, forwardOnly);
}

/** An item that a list tolerates, and a race's loser, are undone even after an irreversible step. */
function mayRollBackAlone({ setup }: Branch, { kind, body, completed }: NodeState): boolean {
  return body?.setup.tolerated === true || ((kind === 'race' || Boolean(setup.tolerance)) && !completed);
}

function changeOf(node: NodeState, planned: PlannedNode, forwardOnly: boolean): string | undefined {
  if (node.startedAt === undefined) return undefined;
  if (planned.kind !== node.kind) return `started as a ${node.kind}, and is now a ${planned.kind}`;
  if (planned.kind !== 'step') return undefined;
  if (planned.irreversible && !forwardOnly) return 'has become irreversible since it started';
  if (planned.compensate) return undefined;
  if (node.status === 'compensating') return 'lost its compensation while that ran';
  const owed = node.undoable && !forwardOnly && node.status !== 'compensated';
  return owed ? 'has lost its compensation since it started' : undefined;
}
