import type { SagaRecord } from '../../../operators/saga/events/SagaEvent.js';
import {
  amend,
  draftOf,
  inside,
  type Place,
  revise,
  type Scope,
  setStatus,
} from '../../../operators/saga/state/drafts.js';
import { fold } from '../../../operators/saga/state/fold.js';
import { nodesIn, positionIn } from '../../../operators/saga/state/paths.js';
import {
  type Branch,
  type Draft,
  hasMembers,
  isHeld,
  isUnsettled,
  type NodeState,
  type SagaState,
  type Stack,
} from '../../../operators/saga/state/state.js';

/** `fold`, for a stored log. Only that can hold a `resumed`, so `runSaga` does not carry what it means. */
export function foldStored(state: SagaState, record: SagaRecord): SagaState {
  if (record.type !== 'resumed') return fold(state, record);
  const next = draftOf(state);
  resume(next, record.at);
  return next;
}

/** Reopens what failed or was abandoned: nodes if the execution is held or only goes forward, and otherwise compensations. */
function resume(next: Draft<SagaState>, at: number): void {
  const root = { branch: next, outer: undefined };
  (next.irreversible || isHeld(next) ? reopenForward : reopenBackward)(root);
  liftDeadlines(root, at);
  const begun = next.startedAt === undefined ? 'pending' : 'running';
  next.status = next.cause ? 'compensating' : begun;
  next.finishedAt = next.verdict = undefined;
}

function reopenBackward(scope: Scope): void {
  scope.branch.damaged = false;
  const needsIt = ({ status, abandoned, body }: NodeState): boolean =>
    body ? body.damaged : status !== 'compensating' && (status === 'compensationFailed' || abandoned);

  for (const place of placesIn(scope, needsIt)) {
    const { node } = place;
    if (node.body) reopenBackward(inside(place));
    if (node.status === 'running' || node.status === 'compensating') continue;
    setStatus(place, node.completed ? 'completed' : 'failed');
    node.abandoned = false;
    node.compensationAttempts = node.compensationStartedAt = node.compensationFinishedAt = undefined;
    node.compensationError = undefined;
  }
}

/**
 * A container keeps its children, and what they were given. A tolerated item goes on with its own rollback, and
 * so does a race in which a member has completed, even after another had failed.
 */
function reopenForward(scope: Scope): void {
  scope.branch.cause = undefined;
  scope.branch.damaged = false;
  const { branch, outer } = scope;
  const members = outer && hasMembers(outer.node) ? nodesIn(branch, outer.node.path) : [];
  const winner = branch.setup.winner ?? members.find(({ completed }) => completed)?.name;
  if (winner) {
    amend(branch, { winner });
    return reopenBackward(scope);
  }

  const needsIt = ({ status, body }: NodeState): boolean =>
    body?.setup.tolerated ? body.damaged : status === 'failed' || (status === 'running' && body !== undefined);

  for (const place of placesIn(scope, needsIt)) {
    const { node } = place;
    const tolerated = node.body?.setup.tolerated;
    if (tolerated && node.status === 'failed') scope.branch.finished--;
    if (node.body) (tolerated ? reopenBackward : reopenForward)(inside(place));
    setStatus(place, node.body ? 'running' : 'pending');
    node.abandoned = false;
    node.finishedAt = node.error = undefined;
  }
  branch.settled = withoutRunning(branch);
}

/** A container will settle anew. A step keeps its place, so that it is undone even if it never runs again. */
function withoutRunning(branch: Branch): Stack | undefined {
  const names: string[] = [];
  for (let entry = branch.settled; entry; entry = entry.rest) names.push(entry.name);
  return names
    .filter((name) => branch.nodes.at(positionIn(branch, name) ?? -1)?.status !== 'running')
    .reduceRight<Stack | undefined>((rest, name) => ({ name, rest }), undefined);
}

/** A deadline that has passed would stop the saga again at once. */
function liftDeadlines(scope: Scope, at: number): void {
  if ((scope.branch.setup.deadlineAt ?? Infinity) <= at) amend(scope.branch, { deadlineAt: Infinity });
  for (const place of placesIn(scope, (node) => node.body !== undefined && isUnsettled(node)))
    liftDeadlines(inside(place), at);
}

function placesIn({ branch, outer }: Scope, wanted: (node: NodeState) => boolean): Place[] {
  return nodesIn(branch, outer?.node.path)
    .filter(wanted)
    .map(({ name, path }) => revise(branch, outer, name, path));
}
