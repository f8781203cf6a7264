import type { EngineContext } from '../context/EngineContext.js';
import { aLabel, checkOptionalArguments } from '../contract/arguments.js';
import type { CountOptions, ExecutionCounts } from '../contract/Listing.js';
import { requirePart } from '../store/storeParts.js';

/** Counting stops here, so that it costs the same however much is stored. */
const CAP = 10_000;

/** The engine's `count`. */
export async function count(context: EngineContext, options: CountOptions = {}): Promise<ExecutionCounts> {
  checkOptionalArguments(options, { saga: aLabel, owner: aLabel });
  const store = requirePart(context.store, 'operating', 'count');
  return context.callForUser(() => store.count({ saga: options.saga, owner: options.owner, cap: CAP }));
}
