import type { EngineContext } from '../context/EngineContext.js';
import { anId, checkArgument, checkOptionalArguments, matching, pageSize } from '../contract/arguments.js';
import type { HistoryPage, PageOptions } from '../contract/History.js';
import { NotFoundError } from '../contract/NotFoundError.js';
import { type Place, type Stretch, toHistory } from '../log/history.js';
import { undecodable } from '../store/sealed/Reads.js';

const aCursor = matching('the cursor of an earlier page', /^from(-\d{1,8}){3}$/);

/** The engine's `history`. */
export async function history(context: EngineContext, id: string, options: PageOptions = {}): Promise<HistoryPage> {
  checkArgument('id', id, anId);
  checkOptionalArguments(options, { cursor: aCursor });
  const limit = pageSize(options.limit);
  const from = toPlace(options.cursor);

  // One event more than the page tells whether another follows. Some records give none, so more may have to be read.
  for (let records = limit + 1; ; records *= 2) {
    const stretch = await readStretch(context, id, from, records);
    const found = toHistory(stretch, from);
    const events = found.slice(0, limit).map(({ event }) => event);
    const next = found[limit]?.place;
    if (next) return { events, cursor: `from-${next.record}-${next.event}-${next.signal}` };
    if (from.record + records >= stretch.seq) return { events };
  }
}

function toPlace(cursor = ''): Place {
  const [, record = 0, event = 0, signal = 0] = cursor.split('-').map(Number);
  return { record, event, signal };
}

async function readStretch({ callForUser }: EngineContext, id: string, from: Place, limit: number): Promise<Stretch> {
  const [range] = await callForUser((store) =>
    store.read([{ id, from: from.record, signalsFrom: from.signal, limit }]),
  );
  if (!range) throw new NotFoundError(id);
  const sealed = undecodable(range);
  if (sealed) throw sealed;
  return range;
}
