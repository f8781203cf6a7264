import type { EngineContext } from '../context/EngineContext.js';
import { anId, checkArgument } from '../contract/arguments.js';
import type { Blocker, DurableExecution } from '../contract/DurableExecution.js';
import { NotFoundError } from '../contract/NotFoundError.js';
import { hasEnded } from '../../../operators/saga/events/Execution.js';
import { noteOf } from '../log/history.js';
import type { Known, KnownWithSignals } from '../log/Known.js';
import { decodeMemo } from '../log/memo.js';
import { toExecution } from '../log/views.js';
import type { StoredExecution } from '../store/Store.js';

/** Reads an execution that must exist. */
export async function load(context: EngineContext, id: string): Promise<KnownWithSignals> {
  const known = await context.readForUser(id);
  if (!known) throw new NotFoundError(id);
  return known;
}

/** A stored execution as it stands now. */
export async function viewOf(context: EngineContext, { stored, log }: Known): Promise<DurableExecution> {
  const execution = toExecution(stored, log, context.scheduler.now());
  if (execution.status !== 'discarded') return execution;
  // The last record is read alone, since the others may be unreadable.
  const [last] = await context.callForUser((store) => store.read([{ id: stored.id, from: stored.seq - 1, limit: 1 }]));
  return Object.assign(execution, { note: noteOf(last?.records[0]) });
}

/** The engine's `get`. */
export async function get(context: EngineContext, id: string): Promise<DurableExecution | undefined> {
  checkArgument('id', id, anId);
  const known = await context.readForUser(id);
  if (!known) return undefined;
  const execution = await viewOf(context, known);
  const blockedBy = await blockerOf(context, known.stored);
  return blockedBy ? Object.assign(execution, { blockedBy }) : execution;
}

async function blockerOf({ callForUser }: EngineContext, stored: StoredExecution): Promise<Blocker | undefined> {
  const { id, summary, paused, declinedBy, memo } = stored;
  if (hasEnded(summary.status)) return undefined;
  if (paused) return { type: 'pause' };
  if (declinedBy.length > 0) return { type: 'definition', lacks: decodeMemo(memo).lacks ?? [] };
  if (summary.status !== 'pending') return undefined;
  const [blocker] = await callForUser((store) => store.blockedBy([id]));
  return blocker;
}
