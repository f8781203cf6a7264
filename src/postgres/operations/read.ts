import { toInteger } from '../../engine/store/sql/toInteger.js';
import type { LogRange, Store } from '../../engine/store/Store.js';
import type { Context } from '../Context.js';
import { arrayTable, ENTRY_POINT, NOW } from '../sql/language.js';
import { STORED_COLUMNS, type StoredRow, toStored } from '../sql/rows.js';

/** The contract asks for a minute after each read, and the flag is renewed before less than that is left. */
const WATCH_SPAN = 90_000;
const WATCH_RENEWAL = 25_000;

const RANGES = arrayTable<LogRange>({
  of_id: ['text', (it) => it.id],
  first: ['bigint', (it) => toInteger(it.from ?? 0)],
  first_signal: ['bigint', (it) => toInteger(it.signalsFrom ?? 0)],
  most: ['bigint', (it) => toInteger(it.limit ?? Infinity)],
  max_size: ['bigint', (it) => (it.maxSize === undefined ? undefined : toInteger(it.maxSize))],
});

/** The records of the range. The first may lie in the middle of a write. */
const RECORDS = `juggle_writes w, unnest(w.record || w.later) with ordinality part (text, nth)
  where w.execution = e.position and w.seq < first + most and w.seq + part.nth - 1 between first and first + most - 1
    and w.seq >= coalesce((
      select seq from juggle_writes where execution = e.position and seq <= first order by seq desc limit 1
    ), 0)`;

const SIGNALS = `juggle_signals s where s.execution = e.position and s.nth >= first_signal and s.nth < first_signal + most`;

export const READ_FUNCTION = `
create or replace function juggle_read(${RANGES.parameters}) returns setof json stable ${ENTRY_POINT} as $$
begin
  return query
  select (
    select to_json(stored) from (
      select ${STORED_COLUMNS},
        case when has_records and fits then array(select text from ${RECORDS} order by w.seq, part.nth) end as records,
        case when has_signals and fits then array(
          select json_build_object('path', path, 'value', value) from ${SIGNALS} order by s.nth
        ) end as signals
      from juggle_executions e,
        lateral (
          select most > 0 and seq > first as has_records, most > 0 and signal_count > first_signal as has_signals
        ) news,
        lateral (
          select max_size is null or not (has_records or has_signals) or max_size >=
            (select coalesce(sum(length(text)), 0) from ${RECORDS})
            + (select coalesce(sum(length(value)), 0) from ${SIGNALS})
          as fits offset 0
        ) measured
      where id = of_id
    ) stored
  )
  from ${RANGES.rows};
end $$;`;

/**
 * Watching is noted for the whole store, and not for each execution. That costs a watch nothing, and leaves no moment
 * between its read and its note in which a write could go unhinted.
 */
export function reader({ db }: Context): Store['read'] {
  const noteWatching = `insert into ${db.schema}.juggle_flags values ('watched', ${NOW} + ${WATCH_SPAN})
    on conflict (name) do update set until = excluded.until`;
  let notedAt = -Infinity;

  return async (ranges) => {
    if (performance.now() - notedAt > WATCH_RENEWAL && ranges.some(({ watch }) => watch)) {
      notedAt = performance.now();
      // A role that may only read goes without hints.
      await db.query(noteWatching).catch(() => {});
    }
    const rows = await db.rowsOf<StoredRow | null>('juggle_read', ...RANGES.valuesOf(ranges));
    return rows.map((row) => (row ? toStored(row) : undefined));
  };
}
