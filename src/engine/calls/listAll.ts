import type { EngineContext } from '../context/EngineContext.js';
import type { ExecutionSummary } from '../contract/DurableExecution.js';
import type { Filter } from '../contract/Listing.js';
import { toSummary } from '../log/views.js';
import { toStoreFilter } from './filter.js';

/** Small, so that what is given is not much older than the moment at which it is used. */
const PAGE_SIZE = 200;

/**
 * The engine's `listAll`. It walks by position, which never changes. It goes oldest first, so that reruns keep their
 * order, and stops at what was newest when it began, so that it never meets those reruns.
 */
export function listAll(
  { callForUser, scheduler }: EngineContext,
  given: Filter = {},
): AsyncIterable<ExecutionSummary> {
  const filter = toStoreFilter(given);
  return {
    async *[Symbol.asyncIterator]() {
      const [newest] = await callForUser((store) => store.list(filter, { limit: 1 }));
      const last = newest?.position ?? 0;
      for (let after = 0; after < last;) {
        const page = await callForUser((store) => store.list(filter, { after, limit: PAGE_SIZE }));
        const now = scheduler.now();
        for (const listed of page.filter(({ position }) => position <= last).reverse()) yield toSummary(listed, now);
        after = page[0]?.position ?? last;
      }
    },
  };
}
