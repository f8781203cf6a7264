import { ConflictError } from '../../../operators/saga/events/ConflictError.js';
import type { EngineContext } from '../context/EngineContext.js';
import { anId, checkArgument } from '../contract/arguments.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import { amend } from './amend.js';
import { load, viewOf } from './read.js';

/** The engine's `resume`. */
export async function resume(context: EngineContext, id: string): Promise<DurableExecution> {
  checkArgument('id', id, anId);
  const known = await load(context, id);
  const { stored, log } = known;
  const isStuck = stored.summary.status === 'stuck';
  const execution = await (isStuck ? amend(context, known, [{ type: 'resumed' }]) : viewOf(context, known));
  const wasStuck = isStuck || log instanceof Error || log.resumed;
  if (wasStuck && execution.status !== 'discarded') return execution;
  throw new ConflictError(`Execution ${id} is ${execution.status}, and only a stuck one can be resumed`);
}
