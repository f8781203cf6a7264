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
import type { Known } from '../log/Known.js';
import { UnsealedError } from '../store/sealed/UnsealedError.js';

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
  return amend(context, known, [{ type: 'cancelRequested' }, { type: 'cancelled' }]);
}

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
  const known = await load(context, id);
  const execution =
    known.stored.summary.status === 'stuck'
      ? await amend(context, known, [{ type: 'discarded', note: options.note }])
      : await viewOf(context, known);
  if (execution.status === 'discarded') return execution;
  throw new ConflictError(`Execution ${id} is ${execution.status}, and only a stuck one can be discarded`);
}

/** If the write is fenced, a worker or another call got there first. What is given shows what came of that. */
async function amend(
  context: EngineContext,
  { stored, log }: Known,
  facts: readonly Fact[],
): Promise<DurableExecution> {
  const { id } = stored;
  const write = amendment(stored, log, facts, context.scheduler.now());
  const [answer] = await context.callForUser((store) => store.write([write]));
  if (answer === 'unsealed') throw new UnsealedError();
  if (answer === 'ok') countEnding(context, stored, write);
  const amended = await load(context, id);
  context.announce({ type: 'appended', id });
  context.announce({ type: 'claimable' });
  return viewOf(context, amended);
}
