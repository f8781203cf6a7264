import type { EngineContext } from '../context/EngineContext.js';
import { anIntegerIn, checkOptionalArguments, MAX_INT32 } from '../contract/arguments.js';
import type { CountOptions, ExecutionCounts, Filter } from '../contract/Listing.js';
import { toStoreFilter } from './filter.js';

/** The engine's `count`. Counting stops at a limit, so that it costs the same however much is stored. */
export async function count(
  { callForUser }: EngineContext,
  given: Filter = {},
  options: CountOptions = {},
): Promise<ExecutionCounts> {
  const filter = toStoreFilter(given);
  checkOptionalArguments(options, { limit: anIntegerIn(1, MAX_INT32) });
  const { limit = 10_000 } = options;
  return callForUser((store) => store.count(filter, limit));
}
