// The views name each field, so that one which the engine gains later is not sent by accident.
import type { ExecutionStep, StepStatus } from '../../../operators/saga/events/Execution.js';
import type { Blocker, DurableExecution, ExecutionSummary } from '../../engine/contract/DurableExecution.js';
import { type Caller, maySee } from '../access.js';
import type { BlockerBody, ChildCounts, ExecutionBody, StepBody, SummaryBody } from './bodies.js';
import { byName, type Disclosed, inFull } from './disclosed.js';
import { hasFailed, mostUrgent, wasStopped } from './urgency.js';

/** The most children of one container that are sent, and the most paths in `waitingFor`. */
export const MAX_CHILDREN = 100;

export function summaryView(summary: ExecutionSummary, { input, outputs, error }: Disclosed = {}): SummaryBody {
  const { id, saga, version, owner, partition, status, reason, percent, cancelRequested, cancellable } = summary;
  const { priority, createdAt, startedAt, finishedAt, elapsed, wakeAt, waitingFor } = summary;
  const identity = { id, saga, version, owner, partition, priority };
  const times = { createdAt, startedAt, finishedAt, elapsed };
  const state = { status, reason, percent, cancelRequested, cancellable, error: error ?? byName(summary.error) };
  const waits = { wakeAt, waitingFor: waitingFor?.slice(0, MAX_CHILDREN) };
  return { ...identity, ...state, ...times, ...waits, input, outputs };
}

export function executionView(execution: DurableExecution, disclosed: Disclosed, caller: Caller): ExecutionBody {
  const steps = execution.steps.map((step) => stepView(step, disclosed));
  const blockedBy = execution.blockedBy && blockerView(execution.blockedBy, caller);
  return { ...summaryView(execution, disclosed), blockedBy, note: disclosed.note, steps };
}

function blockerView(blocker: Blocker, caller: Caller): BlockerBody {
  const { type } = blocker;
  if (type === 'partition') return maySee(caller, blocker) ? { type, id: blocker.id } : { type };
  if (type === 'pause') return { type };
  if (type === 'definition') return { type, lacks: blocker.lacks };
  return caller.owner === undefined ? { type, limit: blocker.limit, max: blocker.max } : { type };
}

function stepView(step: ExecutionStep, disclosed: Disclosed): StepBody {
  const { name, path, kind, irreversible, status, attempts, startedAt, finishedAt, wakeAt } = step;
  const { compensationAttempts, compensationStartedAt, compensationFinishedAt, children } = step;
  const presented = disclosed.steps?.get(path);
  const sent = children && children.length > MAX_CHILDREN ? mostUrgent(children, MAX_CHILDREN) : children;
  return {
    name,
    path,
    kind,
    irreversible,
    status,
    attempts,
    startedAt,
    finishedAt,
    wakeAt,
    stopped: wasStopped(step) || undefined,
    error: inFull(presented?.error) ?? byName(step.error),
    compensationAttempts,
    compensationStartedAt,
    compensationFinishedAt,
    compensationError: inFull(presented?.compensationError) ?? byName(step.compensationError),
    counts: children && countsOf(children),
    children: sent?.map((child) => stepView(child, disclosed)),
  };
}

function countsOf(children: readonly ExecutionStep[]): ChildCounts {
  const byStatus: Partial<Record<StepStatus, number>> = {};
  for (const { status } of children) byStatus[status] = (byStatus[status] ?? 0) + 1;
  return { total: children.length, failed: children.filter(hasFailed).length, byStatus };
}
