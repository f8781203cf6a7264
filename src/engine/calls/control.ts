import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';
import type { Fact } from '../../../operators/saga/events/SagaEvent.js';
import { rule } from '../../../operators/support/check.js';
import { amendment } from '../log/amend.js';
import { anId, checkArgument, checkOptionalArguments } from '../contract/arguments.js';
import type { EngineContext } from '../context/EngineContext.js';
import { countEnding } from '../context/telemetry.js';
import { ConflictError } from '../../../operators/saga/events/ConflictError.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import { NotFoundError } from '../contract/NotFoundError.js';
import { load, viewOf } from './read.js';
import { replay, type Replayed } from '../log/replay.js';
import type { StoredExecution } from '../store/Store.js';
import { requirePart } from '../store/storeParts.js';

const WHY_NOT_CANCELLABLE: Partial<Record<ExecutionStatus, string>> = {
  completed: 'has completed',
  discarded: 'was discarded',
};

/** The engine's `cancel`. */
export async function cancel(context: EngineContext, id: string): Promise<DurableExecution> {
  checkArgument('id', id, anId);
  const answer = await context.callForUser((store) => store.requestCancel(id));
  if (answer === 'unknown') throw new NotFoundError(id);
  if (answer === 'ok') context.announce({ type: 'cancelRequested', id });

  const stored = await load(context, id);
  const { status } = stored.summary;
  if (answer !== 'ok' && status !== 'failed' && status !== 'cancelled') {
    const why = WHY_NOT_CANCELLABLE[status] ?? 'has begun an irreversible step';
    throw new ConflictError(`Execution ${id} ${why}, and cannot be cancelled`);
  }
  // If it was parked, the flag has woken it.
  if (answer === 'ok' && status !== 'pending') context.announce({ type: 'claimable' });
  const log = replay(stored);
  if (log instanceof Error || status !== 'pending') return viewOf(context, stored);
  return amend(context, stored, log, [{ type: 'cancelRequested' }, { type: 'cancelled' }]);
}

/** The engine's `resume`. */
export async function resume(context: EngineContext, id: string): Promise<DurableExecution> {
  checkArgument('id', id, anId);
  const stored = await load(context, id);
  const log = replay(stored);
  const isStuck = stored.summary.status === 'stuck';
  const execution = isStuck ? await amend(context, stored, log, [{ type: 'resumed' }]) : viewOf(context, stored);
  const wasStuck = isStuck || log instanceof Error || log.resumed;
  if (wasStuck && execution.status !== 'discarded') return execution;
  throw new ConflictError(`Execution ${id} is ${execution.status}, and only a stuck one can be resumed`);
}

const MAX_NOTE = 4_096;
const aNote = rule(
  `text of up to ${MAX_NOTE} characters`,
  (note) => typeof note === 'string' && note.length <= MAX_NOTE,
);

/** The engine's `discard`. */
export async function discard(
  context: EngineContext,
  id: string,
  options: { note?: string } = {},
): Promise<DurableExecution> {
  checkArgument('id', id, anId);
  checkOptionalArguments(options, { note: aNote });
  requirePart(context.store, 'operating', 'discard');
  const stored = await load(context, id);
  const execution =
    stored.summary.status === 'stuck'
      ? await amend(context, stored, replay(stored), [{ type: 'discarded', note: options.note }])
      : viewOf(context, stored);
  if (execution.status === 'discarded') return execution;
  throw new ConflictError(`Execution ${id} is ${execution.status}, and only a stuck one can be discarded`);
}

/** If the write is fenced, a worker or another call got there first. What is given shows what came of that. */
async function amend(
  context: EngineContext,
  stored: StoredExecution,
  log: Replayed | Error,
  facts: readonly Fact[],
): Promise<DurableExecution> {
  const { id } = stored;
  const write = amendment(stored, log, facts, context.scheduler.now());
  const answer = await context.callForUser((store) => store.append(id, write));
  if (answer === 'ok') countEnding(context, stored.saga, write);
  const amended = await load(context, id);
  context.announce({ type: 'appended', id });
  context.announce({ type: 'claimable' });
  return viewOf(context, amended);
}
