import type { EngineContext } from '../context/EngineContext.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import type { SubmitOptions } from '../contract/Submission.js';
import type { NewExecution, StoredExecution } from '../store/Store.js';
import { toDraft } from './draft.js';
import { type Create, storeDrafts } from './storeDrafts.js';

/** The engine's `submit`. */
export async function submit(
  context: EngineContext,
  saga: string,
  input: unknown,
  options: SubmitOptions = {},
): Promise<DurableExecution> {
  const draft = await toDraft(context, saga, input, options);
  const create: Create = ([only]) => createOne(context, only as NewExecution);
  const [execution] = await storeDrafts(context, [draft], { create, transaction: options.transaction });
  return execution as DurableExecution;
}

/** Uses only what every store has. The loop turns again if the known execution is pruned between the two calls. */
async function createOne({ callForUser }: EngineContext, execution: NewExecution): Promise<StoredExecution[]> {
  while ((await callForUser((store) => store.create(execution))) === 'exists') {
    const known = await callForUser((store) => store.read(execution.id));
    if (known) return [known];
  }
  return [];
}
