import type { EngineContext } from '../context/EngineContext.js';
import { checkOptionalArguments, matching, pageSize } from '../contract/arguments.js';
import type { ExecutionPage, ListOptions } from '../contract/Listing.js';
import { toSummary } from '../log/views.js';
import { toStoreFilter } from './filter.js';

const aCursor = matching('the cursor of an earlier page', /^(before|after)-\d{1,15}$/);

/** The engine's `list`. A cursor names a position, and the side of it on which the page lies. */
export async function list(context: EngineContext, options: ListOptions = {}): Promise<ExecutionPage> {
  checkOptionalArguments(options, { cursor: aCursor });
  const { cursor, limit: asked, ...given } = options;
  const filter = toStoreFilter(given);
  const limit = pageSize(asked);
  const [before, after] = ['before-', 'after-'].map((side) =>
    cursor?.startsWith(side) ? Number(cursor.slice(side.length)) : undefined,
  );
  const { callForUser, scheduler } = context;

  // One more than the page tells whether another lies beyond it.
  const found = await callForUser((store) => store.list(filter, { before, after, limit: limit + 1 }));
  const goesOn = found.length > limit;
  const page = after === undefined ? found.slice(0, limit) : found.slice(-limit);
  const hasOlder = after !== undefined || goesOn;
  const hasNewer = after === undefined ? before !== undefined : goesOn;

  // A page that has become empty still leads back to where its reader came from.
  const oldest = page.at(-1)?.position ?? (after ?? 0) + 1;
  const newest = page[0]?.position ?? Math.max((before ?? 0) - 1, 0);
  const now = scheduler.now();
  return {
    executions: page.map((listed) => toSummary(listed, now)),
    ...(hasOlder && { cursor: `before-${oldest}` }),
    ...(hasNewer && { newerCursor: `after-${newest}` }),
  };
}
