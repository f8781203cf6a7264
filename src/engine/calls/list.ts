import { aBoolean } from '../../../operators/support/check.js';
import type { EngineContext } from '../context/EngineContext.js';
import { aLabel, aStatus, checkOptionalArguments, matching, pageSize } from '../contract/arguments.js';
import type { ExecutionPage, ListOptions } from '../contract/Listing.js';
import { toSummary } from '../log/views.js';
import { hasPart, requirePart } from '../store/storeParts.js';

const FILTERS = { status: aStatus, saga: aLabel, owner: aLabel, partition: aLabel, waitingForSignal: aBoolean };
const aCursor = matching('the cursor of an earlier page', /^(before|after)-\d{1,15}$/);

/** The engine's `list`. A cursor names a position, and the side of it on which the page lies. */
export async function list(context: EngineContext, options: ListOptions = {}): Promise<ExecutionPage> {
  checkOptionalArguments(options, { ...FILTERS, cursor: aCursor });
  const { status, saga, owner, partition, waitingForSignal, cursor } = options;
  const limit = pageSize(options.limit);
  const [before, after] = ['before-', 'after-'].map((side) =>
    cursor?.startsWith(side) ? Number(cursor.slice(side.length)) : undefined,
  );
  const { store, callForUser, scheduler } = context;
  for (const [feature, value] of Object.entries({ partition, waitingForSignal, newerCursor: after })) {
    if (value !== undefined) requirePart(store, 'operating', `${feature} in list`);
  }

  // One more than the page tells whether another lies beyond it.
  const query = { status, saga, owner, partition, waitingForSignal, before, after, limit: limit + 1 };
  const found = await callForUser(() => store.list(query));
  const goesOn = found.length > limit;
  const page = after === undefined ? found.slice(0, limit) : found.slice(-limit);
  const hasOlder = after !== undefined || goesOn;
  const hasNewer = after === undefined ? before !== undefined && hasPart(store, 'operating') : goesOn;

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
