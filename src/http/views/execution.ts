// The views name each field, so that one which the engine gains later is not sent by accident.
import { plannedAt } from '../../../operators/saga/decisions/planned.js';
import type { Plan, PlannedNode } from '../../../operators/saga/definition/Plan.js';
import type { ExecutionStep, StepStatus } from '../../../operators/saga/events/Execution.js';
import type { Blocker, DurableExecution, ExecutionSummary } from '../../engine/contract/DurableExecution.js';
import { type Caller, maySee } from '../access.js';
import type { BlockerBody, ChildCounts, ExecutionBody, StepBody, SummaryBody } from './bodies.js';
import { byName, type Disclosed, inFull } from './disclosed.js';
import { hasFailed, mostUrgent, wasStopped } from './urgency.js';

/** The most children of one container that are sent, and the most paths in `waitingFor`. */
export const MAX_CHILDREN = 100;

/** What is known of an execution beside its snapshot. */
export interface Background extends Disclosed {
  /** Its definition, if this server has it. */
  readonly plan?: Plan | undefined;
}

/** Those fields of a summary that cost the same however large the execution is. */
export function receiptView(summary: ExecutionSummary): SummaryBody {
  const { id, saga, version, owner, partition, labels, priority } = summary;
  const { status, reason, percent, cancelRequested, cancellable } = summary;
  const { createdAt, startedAt, finishedAt, elapsed } = summary;
  const identity = { id, saga, version, owner, partition, labels, priority };
  const state = { status, reason, percent, cancelRequested, cancellable };
  return { ...identity, ...state, createdAt, startedAt, finishedAt, elapsed };
}

export function summaryView(summary: ExecutionSummary, { input, outputs, error }: Disclosed = {}): SummaryBody {
  const { wakeAt, wakeKind, waitingFor } = summary;
  const waits = { wakeAt, wakeKind, waitingFor: waitingFor?.slice(0, MAX_CHILDREN) };
  return { ...receiptView(summary), error: error ?? byName(summary.error), ...waits, input, outputs };
}

export function executionView(execution: DurableExecution, background: Background, caller: Caller): ExecutionBody {
  const steps = execution.steps.map((step) => stepView(step, background));
  const blockedBy = blockerView(execution.blockedBy, caller);
  return { ...summaryView(execution, background), blockedBy, note: background.note, steps };
}

export function blockerView(blocker: Blocker | undefined, caller: Caller): BlockerBody | undefined {
  if (!blocker) return undefined;
  const { type } = blocker;
  if (type === 'partition') return maySee(caller, blocker) ? { type, id: blocker.id } : { type };
  if (type === 'pause') return { type };
  if (type === 'definition') return { type, lacks: blocker.lacks };
  return caller.owner === undefined ? { type, limit: blocker.limit, max: blocker.max } : { type };
}

export function stepView(step: ExecutionStep, background: Background): StepBody {
  const { name, path, kind, status, attempts, startedAt, finishedAt, wakeAt, winner } = step;
  const { compensationAttempts, compensationStartedAt, compensationFinishedAt, children } = step;
  const presented = background.steps?.get(path);
  const planned = background.plan && plannedAt(background.plan, path);
  const defined = planned?.kind === 'step' ? planned : undefined;
  const waitFors = planned && status === 'pending' ? waitForsIn(planned, path) : [];
  const sent = children && children.length > MAX_CHILDREN ? mostUrgent(children, MAX_CHILDREN) : children;
  return {
    name,
    path,
    kind,
    // Once it has started, the log tells, whatever has been deployed since.
    irreversible: (startedAt === undefined ? defined?.irreversible : step.irreversible) || undefined,
    undoable: defined && defined.compensate !== undefined,
    status,
    attempts,
    startedAt,
    finishedAt,
    wakeAt,
    winner,
    signals: waitFors.length > 0 ? waitFors : undefined,
    stopped: wasStopped(step) || undefined,
    error: inFull(presented?.error) ?? byName(step.error),
    compensationAttempts,
    compensationStartedAt,
    compensationFinishedAt,
    compensationError: inFull(presented?.compensationError) ?? byName(step.compensationError),
    counts: children && countsOf(children),
    children: sent?.map((child) => stepView(child, background)),
  };
}

/** The paths of the `waitFor`s that a node is or holds. Those in a list have none until its items are known. */
function waitForsIn(node: PlannedNode, path: string): string[] {
  if (node.kind === 'waitFor') return [path];
  const inner = 'plan' in node && node.contains !== 'items' ? node.plan.nodes : [];
  return inner.flatMap((it) => waitForsIn(it, `${path}/${it.name}`));
}

function countsOf(children: readonly ExecutionStep[]): ChildCounts {
  const byStatus: Partial<Record<StepStatus, number>> = {};
  for (const { status } of children) byStatus[status] = (byStatus[status] ?? 0) + 1;
  return { total: children.length, failed: children.filter(hasFailed).length, byStatus };
}
