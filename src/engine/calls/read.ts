import { anId, checkArgument } from '../contract/arguments.js';
import type { EngineContext } from '../context/EngineContext.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import { NotFoundError } from '../contract/NotFoundError.js';
import { noteOf } from '../log/history.js';
import { replay } from '../log/replay.js';
import type { StoredExecution } from '../store/Store.js';
import { hasPart } from '../store/storeParts.js';
import { toExecution } from '../log/views.js';

/** Reads an execution that must exist. */
export async function load({ callForUser }: EngineContext, id: string): Promise<StoredExecution> {
  const stored = await callForUser((store) => store.read(id));
  if (!stored) throw new NotFoundError(id);
  return stored;
}

/** A stored execution as it stands now. */
export function viewOf({ scheduler }: EngineContext, stored: StoredExecution): DurableExecution {
  const execution = toExecution(stored, replay(stored), scheduler.now());
  return execution.status === 'discarded' ? Object.assign(execution, { note: noteOf(stored) }) : execution;
}

/** The engine's `get`. */
export async function get(context: EngineContext, id: string): Promise<DurableExecution | undefined> {
  checkArgument('id', id, anId);
  const stored = await context.callForUser((store) => store.read(id));
  if (!stored) return undefined;
  const { store } = context;
  const execution = viewOf(context, stored);
  if (execution.status !== 'pending' || !hasPart(store, 'operating')) return execution;
  const [blockedBy] = await context.callForUser(() => store.blockedBy([id]));
  return blockedBy ? Object.assign(execution, { blockedBy }) : execution;
}
