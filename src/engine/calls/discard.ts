import { rule } from '../../../operators/support/check.js';
import { ConflictError } from '../../../operators/saga/events/ConflictError.js';
import type { EngineContext } from '../context/EngineContext.js';
import { anId, checkArgument, checkOptionalArguments } from '../contract/arguments.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import { amend } from './amend.js';
import { load, viewOf } from './read.js';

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
