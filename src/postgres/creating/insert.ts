import type { CreateAnswer, NewExecution } from '../../engine/store/Store.js';
import { IS_CROWDED } from '../claiming/vacancies.js';
import { IS_SEALED } from '../sql/flags.js';
import { HELPER, NOW } from '../sql/language.js';
import { lock } from '../sql/locks.js';
import { STORED_COLUMNS, type StoredRow, toStored, wholeLog } from '../sql/rows.js';
import { supersedeKeyOf } from './supersede.js';

/** Logical replication, or a copy of the tables alone, leaves the sequence behind. */
const CATCH_UP = `
create or replace function juggle_catch_up() returns void ${HELPER} as $$
declare
  used bigint := greatest(
    (select execution from juggle_writes order by execution desc limit 1), (select id from juggle_endings order by id desc limit 1)
  );
begin
  if nextval('juggle_positions') <= used then
    perform ${lock('sequence')};
    perform setval('juggle_positions', greatest(used, nextval('juggle_positions')));
  end if;
end $$;`;

/**
 * Adds each batch of executions whole or not at all. It gives the ids that it created, in order, and {@link Refusals}.
 * An execution that has a partition is left waiting.
 */
const INSERT = `
create or replace function juggle_insert(executions json, out created text[], out refusals json) ${HELPER} as $$
declare
  now float8 := ${NOW};
  sealed boolean := ${IS_SEALED};
  refused integer[];
  unsealed integer[];
  known text[];
  undone text[];
begin
  perform juggle_catch_up();

  -- Positions follow the order of the calls. Rows go in by id, as equal ids in two groups wait for each other.
  with given as materialized (
    select nextval('juggle_positions') as position, *
    from json_to_recordset(executions) as (
      batch integer, clear boolean, id text, saga text collate "C", version bigint, owner text collate "C", partition text,
      labels jsonb, "createdAt" float8, priority integer, delay float8, "supersedeKey" text, record text, size bigint,
      cancellable boolean, "waitingForSignal" boolean, detail text
    )
  ), inserted as (
    insert into juggle_executions (
      position, id, saga, version, owner, partition, waiting, labels, created_at, priority, wake_at,
      supersede_key, size, status, cancellable, waiting_for_signal, detail, admission
    )
    select position, id, saga, version, owner, partition, partition is not null, labels, "createdAt", priority,
      now + nullif(delay, 0), "supersedeKey", size, 'pending', cancellable, "waitingForSignal", detail,
      case when partition is null and nullif(delay, 0) is null and ${IS_CROWDED} then 'held' end
    from (select *, row_number() over (partition by saga, owner order by position) as nth from given) given
    where not (clear and sealed) order by id collate "C"
    on conflict (id) do nothing
    returning position, saga, owner, admission
  ), vacant as (
    insert into juggle_vacancies select distinct saga, owner from inserted where admission = 'held'
  ), tried as (
    -- With "is true" this is a lookup in a hash table, and no join for the planner to get wrong.
    select *, (position in (select position from inserted)) is true as is_new from given
  ), logged as (
    insert into juggle_writes (execution, seq, epoch, record) select position, 0, 0, record from tried where is_new
  )
  select array_agg(id order by position) filter (where is_whole),
    array_agg(id) filter (where is_new and not is_whole),
    array_agg(id) filter (where not is_new),
    array_agg(distinct batch) filter (where not is_whole),
    array_agg(batch) filter (where clear and sealed)
  into created, undone, known, refused, unsealed
  from (select id, position, batch, clear, is_new, bool_and(is_new) over (partition by batch) as is_whole from tried) judged;

  if refused is null then return; end if;
  with removed as (delete from juggle_executions where id = any(undone) returning position)
  delete from juggle_writes where execution = any(array(table removed));
  refusals := json_build_object('refused', refused, 'unsealed', unsealed, 'known', array(
    select to_json(stored) from (select ${STORED_COLUMNS}, ${wholeLog()} from juggle_executions e where id = any(known)) stored
  ));
end $$;`;

export const INSERT_FUNCTIONS = CATCH_UP + INSERT;

export type Batch = readonly NewExecution[];

/** Why batches were not stored. It is null if all were. */
export type Refusals = {
  /** The indexes of those batches. */
  readonly refused: readonly number[];
  readonly unsealed: readonly number[] | null;
  readonly known: readonly StoredRow[];
} | null;

/** The parameter `executions`. */
export function toExecutions(batches: readonly Batch[]): string {
  return JSON.stringify(batches.flatMap((batch, index) => batch.map((execution) => toRow(execution, index))));
}

function toRow(execution: NewExecution, batch: number): object {
  const { clear = false, id, saga, version, owner, partition, labels, createdAt, priority, delay, record } = execution;
  const { cancellable, waitingForSignal, detail } = execution.summary;
  const supersedeKey = supersedeKeyOf(execution);
  const size = record.length;
  // prettier-ignore
  return {
    batch, clear, id, saga, version, owner, partition, labels, createdAt, priority, delay, supersedeKey, record, size,
    cancellable, waitingForSignal, detail,
  };
}

/** How the batch at `index` fared. It is `undefined` if what was known was pruned before it was read: try again. */
export function answerFor(batch: Batch, index: number, refusals: Refusals): CreateAnswer | undefined {
  if (!refusals?.refused.includes(index)) return [];
  if (refusals.unsealed?.includes(index)) return 'unsealed';
  const ids = new Set(batch.map(({ id }) => id));
  const known = refusals.known.filter(({ id }) => ids.has(id));
  return known.length > 0 ? known.map(toStored) : undefined;
}
