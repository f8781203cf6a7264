import type { EngineContext } from '../context/EngineContext.js';
import { checkArgument } from '../contract/arguments.js';
import type { Filter } from '../contract/Listing.js';
import { aTime, toStoreFilter } from './filter.js';

/** Small enough that one call holds no lock for long. */
export const PRUNE_BATCH = 1_000;

/** The engine's `prune`. */
export async function prune({ callForUser }: EngineContext, given: Filter): Promise<number> {
  checkArgument('finishedBefore', given?.finishedBefore, aTime);
  const filter = { ...toStoreFilter(given), finishedBefore: Number(given.finishedBefore) };
  for (let total = 0; ;) {
    const deleted = await callForUser((store) => store.prune(filter, PRUNE_BATCH));
    total += deleted;
    if (deleted < PRUNE_BATCH) return total;
  }
}
