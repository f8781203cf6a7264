import { amend, inside, type Place, revise, type Scope, setStatus } from './drafts.js';
import { nodesIn } from './paths.js';
import { type Draft, hasMembers, type NodeState, type SagaState } from './state.js';

/** Reopens what failed or was abandoned: nodes if the execution only goes forward, and otherwise compensations. */
export function resume(next: Draft<SagaState>): void {
  (next.irreversible ? reopenForward : reopenBackward)({ branch: next, outer: undefined });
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
}

function placesIn({ branch, outer }: Scope, wanted: (node: NodeState) => boolean): Place[] {
  return nodesIn(branch, outer?.node.path)
    .filter(wanted)
    .map(({ name, path }) => revise(branch, outer, name, path));
}
