import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';
import { ConflictError } from '../../../operators/saga/events/ConflictError.js';
import type { EngineContext } from '../context/EngineContext.js';
import { anId, checkArgument } from '../contract/arguments.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import { NotFoundError } from '../contract/NotFoundError.js';
import { CANCELLED_UNSTARTED } from '../log/amend.js';
import { amend } from './amend.js';
import { load, viewOf } from './read.js';

const WHY_NOT_CANCELLABLE: Partial<Record<ExecutionStatus, string>> = {
  completed: 'has completed',
  discarded: 'was discarded',
};

/** The engine's `cancel`. */
export async function cancel(context: EngineContext, id: string): Promise<DurableExecution> {
  checkArgument('id', id, anId);
  const [answer] = await context.callForUser((store) => store.send([{ type: 'cancel', id }]));
  if (answer === 'unknown') throw new NotFoundError(id);
  if (answer === 'ok') context.announce({ type: 'sent', id });

  const known = await load(context, id);
  const { status } = known.stored.summary;
  if (answer !== 'ok' && status !== 'failed' && status !== 'cancelled') {
    const why = WHY_NOT_CANCELLABLE[status] ?? 'has begun an irreversible step';
    throw new ConflictError(`Execution ${id} ${why}, and cannot be cancelled`);
  }
  // If it was parked, the flag has woken it.
  if (answer === 'ok' && status !== 'pending') context.announce({ type: 'claimable' });
  if (known.log instanceof Error || status !== 'pending') return viewOf(context, known);
  const execution = await amend(context, known, CANCELLED_UNSTARTED);
  // A worker's claim has fenced the write, and that worker has written nothing yet.
  return execution.status === 'pending' ? cancel(context, id) : execution;
}
