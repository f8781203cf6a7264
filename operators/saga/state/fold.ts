import { Vector } from '../../support/Vector.js';
import type { StepStatus } from '../events/Execution.js';
import type { Outline, SagaRecord } from '../events/SagaEvent.js';
import { amend, draftOf, inside, type Place, reach, reachBody, type Scope, setStatus } from './drafts.js';
import { followCompensations, isUndoneAlone, spread } from './failure.js';
import { nodesIn, positionIn } from './paths.js';
import { type Cause, type Draft, hasMembers, isUnsettled, newBranch, type SagaState, setupOf } from './state.js';

type RecordOf<T> = Extract<SagaRecord, { readonly type: T }>;

/**
 * The state after `record`. It is the one account of what a record means: live, in recovery, and for a snapshot.
 * It needs no definition, changes nothing that it is given, and costs the same however large the saga is.
 * For a type of record that it does not know, it gives `state` itself.
 */
export function fold(state: SagaState, record: SagaRecord): SagaState {
  const next = draftOf(state);
  next.percent = record.percent;
  return apply(next, record) === UNKNOWN ? state : next;
}

const UNKNOWN = false;

function apply(next: Draft<SagaState>, record: SagaRecord): typeof UNKNOWN | void {
  const { at } = record;
  switch (record.type) {
    case 'queued':
    case 'signalRefused':
    case 'inputRefused':
      return;
    case 'stepProgress':
      reach(next, record.step).node.fraction = record.fraction;
      return;
    case 'started':
      next.status = 'running';
      next.startedAt = at;
      return;
    case 'stepSkipped': {
      const place = reach(next, record.step);
      setStatus(place, 'skipped');
      place.branch.finished++;
      return;
    }
    case 'stepStarted': {
      const node = setStatus(reach(next, record.step), 'running');
      node.attempts = 1;
      node.startedAt ??= at;
      node.undoable = record.undoable === true;
      node.irreversible = record.irreversible;
      next.irreversible ||= record.irreversible === true;
      return;
    }
    case 'stepWaiting':
      setStatus(reach(next, record.step), 'waiting').wakeAt = record.wakeAt;
      next.hasWaited = true;
      return;
    case 'stepExpanded':
      return expand(next, record);
    case 'inputGiven':
      return amend(reachBody(next, record.branch).branch, { input: record.given, parsed: record.parsed });
    case 'deadlineSet':
      return amend(reachBody(next, record.branch).branch, { deadlineAt: record.deadlineAt });
    case 'stepRetrying':
    case 'compensationRetrying':
      return awaitRetry(next, record);
    case 'retryStarted': {
      const { node } = reach(next, record.step);
      node.nextRetry = undefined;
      if (node.status !== 'waiting') node.wakeAt = undefined;
      return;
    }
    case 'stepReturned': {
      const { node } = reach(next, record.step);
      node.output = record.output;
      node.outputLost = record.lost === true;
      return;
    }
    case 'stepCompleted': {
      const { branch, node, outer } = settle(next, record, 'completed');
      node.completed = true;
      node.output = record.output;
      node.outputLost = false;
      node.error = undefined;
      branch.finished++;
      if (outer && hasMembers(outer.node) && !branch.cause) amend(branch, { winner: branch.setup.winner ?? node.name });
      return;
    }
    case 'stepFailed': {
      const place = settle(next, record, 'failed');
      const { node } = place;
      node.attempts = record.attempts;
      node.error = record.error;
      node.abandoned = record.abandoned === true;
      const cause = { step: record.step, error: record.error };
      spread(place, cause, node.abandoned ? cause : undefined, node);
      holdIfAsked(next, cause, record);
      if (node.body?.setup.tolerated) place.branch.finished++;
      return;
    }
    case 'branchFailed': {
      const cause = { step: record.branch ?? '', error: record.error };
      spread(reachBody(next, record.branch), cause);
      return holdIfAsked(next, cause, record);
    }
    case 'cancelRequested':
      next.cancelRequested = true;
      next.cause ??= { step: undefined, error: undefined };
      return;
    case 'compensationStarted': {
      const place = reach(next, record.step);
      const node = setStatus(place, 'compensating');
      node.compensationAttempts = 1;
      node.compensationStartedAt = at;
      if (!isUndoneAlone(place)) next.status = 'compensating';
      return followCompensations(place, at);
    }
    case 'compensationCompleted':
    case 'compensationFailed':
      return settleCompensation(reach(next, record.step), record);
    case 'completed':
    case 'cancelled':
      return end(next, record, undefined);
    case 'failed':
      return end(next, record, { error: record.error });
    case 'stuck':
      return end(next, record, { error: record.error, reason: record.reason });
    case 'discarded':
      return end(next, record, next.verdict);
    case 'replanned':
      return replan(reachBody(next, record.branch), record);
    default:
      // The engine folds this one itself.
      record.type satisfies 'resumed';
      return UNKNOWN;
  }
}

function expand(next: Draft<SagaState>, { step, count, steps, kinds, maxFailures }: RecordOf<'stepExpanded'>): void {
  const place = reach(next, step);
  const { node } = place;
  const setup = { steps, kinds, positions: undefined, size: count, tolerance: maxFailures };
  next.nodeCount += (count - (node.body?.setup.size ?? 0)) * Math.max(steps.length, 1);
  if (node.body) inside(place).branch.setup = setup;
  else node.body = newBranch(node.kind === 'child' || hasMembers(node) ? setupOf(setup) : setup);
}

/** Only the failure that stops the whole execution can hold it. */
function holdIfAsked(next: Draft<SagaState>, cause: Cause, { hold }: SagaRecord): void {
  if (hold && next.cause === cause) next.cause = { ...cause, held: true };
}

function awaitRetry(next: Draft<SagaState>, record: RecordOf<'stepRetrying' | 'compensationRetrying'>): void {
  const { type, step, attempt, error, wakeAt } = record;
  const { node } = reach(next, step);
  node.nextRetry = { attempt, error, wakeAt };
  // The retry of one check says nothing of a poll, whose `wakeAt` is its deadline.
  if (node.status === 'waiting') return;
  node.wakeAt = wakeAt;
  next.hasWaited ||= wakeAt !== undefined;
  if (type === 'stepRetrying') Object.assign(node, { attempts: attempt, error });
  else Object.assign(node, { compensationAttempts: attempt, compensationError: error });
}

function settle(
  next: Draft<SagaState>,
  { step, at }: RecordOf<'stepCompleted' | 'stepFailed'>,
  status: StepStatus,
): Place {
  const place = reach(next, step);
  const { branch, node } = place;
  // A node whose `when` threw has failed without starting, and leaves nothing to undo.
  if (isUnsettled(node)) branch.settled = { name: node.name, rest: branch.settled };
  setStatus(place, status);
  node.finishedAt = at;
  node.nextRetry = undefined;
  node.wakeAt = undefined;
  return place;
}

function settleCompensation(place: Place, record: RecordOf<'compensationCompleted' | 'compensationFailed'>): void {
  const failure = record.type === 'compensationFailed' ? record : undefined;
  const node = setStatus(place, failure ? 'compensationFailed' : 'compensated');
  node.compensationAttempts = record.attempts;
  node.compensationFinishedAt = record.at;
  node.compensationError = failure?.error;
  node.abandoned ||= failure?.abandoned === true;
  node.nextRetry = undefined;
  node.wakeAt = undefined;
  if (failure) spread(place, undefined, { step: failure.step, error: failure.error });
  followCompensations(place, record.at);
}

function end(
  next: Draft<SagaState>,
  record: { readonly type: SagaState['status']; readonly at: number },
  verdict: SagaState['verdict'],
): void {
  next.status = record.type;
  next.finishedAt = record.at;
  next.verdict = verdict;
}

function replan({ branch, outer }: Scope, outline: Outline): void {
  const reached = nodesIn(branch, outer?.node.path).filter((node) => node.status !== 'pending' || node.attempts > 0);
  amend(branch, setupOf(outline));
  branch.nodes = new Vector();
  for (const node of reached) {
    const position = positionIn(branch, node.name);
    if (position !== undefined) branch.nodes = branch.nodes.with(position, node);
  }
}
