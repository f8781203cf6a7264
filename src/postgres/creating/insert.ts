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
    (select execution from juggle_writes order by execution desc limit 1),
    (select id from juggle_endings order by id desc limit 1)
  );
begin
  if nextval('juggle_positions') <= used then
    perform ${lock('sequence')};
    perform setval('juggle_positions', greatest(used, nextval('juggle_positions')));
  end if;
end $$;`;

/**
 * Adds each batch of executions whole or not at all. It gives the ids that it created, the first of their positions,
 * and {@link Refusals}. An execution that has a partition is left waiting.
 */
const INSERT = `
create or replace function juggle_insert(executions json, out created text[], out first bigint, out refusals json)
${HELPER} as $$
declare
  now float8 := ${NOW};
  refused integer[];
  unsealed integer[];
  known text[];
  undone text[];
begin
  perform juggle_catch_up();

  -- Positions follow the order of the calls. Rows go in by id, as equal ids in two groups wait for each other.
  with given as materialized (
    select nextval('juggle_positions') as position, *, clear and ${IS_SEALED} as is_unsealed
    from json_to_recordset(executions) as (
      batch integer, nth integer, clear boolean, id text, saga text, version bigint, owner text, partition text,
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
    from given where not is_unsealed order by id collate "C"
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
  select array_agg(id) filter (where is_new), min(position), array_agg(id) filter (where not is_new),
    array_agg(batch) filter (where not is_new), array_agg(batch) filter (where is_unsealed)
  into created, first, known, refused, unsealed from tried;
  if refused is null then return; end if;

  select array_agg(id) filter (where batch <> all(refused)), array_agg(id) filter (where batch = any(refused))
  into created, undone from json_to_recordset(executions) as (batch integer, id text) where id not in (select unnest(known));
  with removed as (delete from juggle_executions where id = any(undone) returning position)
  delete from juggle_writes where execution = any(array(table removed));
  refusals := json_build_object('refused', refused, 'unsealed', unsealed, 'known', array(
    select to_json(stored)
    from (select ${STORED_COLUMNS}, ${wholeLog()} from juggle_executions e where id = any(known)) stored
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
  const byOwner = new Map<string, number>();
  const rows = batches.flatMap((executions, batch) =>
    executions.map((execution) => {
      const {
        clear = false,
        id,
        saga,
        version,
        owner,
        partition,
        labels,
        createdAt,
        priority,
        delay,
        record,
      } = execution;
      const { cancellable, waitingForSignal, detail } = execution.summary;
      const nth = owner === undefined ? undefined : countUp(byOwner, `${saga}\0${owner}`);
      // prettier-ignore
      return {
        batch, nth, clear, id, saga, version, owner, partition, labels, createdAt, priority, delay, record,
        supersedeKey: supersedeKeyOf(execution), size: record.length, cancellable, waitingForSignal, detail,
      };
    }),
  );
  return JSON.stringify(rows);
}

function countUp(counts: Map<string, number>, key: string): number {
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  return count;
}

/** How the batch at `index` fared. It is `undefined` if what was known was pruned before it was read: try again. */
export function answerFor(batch: Batch, index: number, refusals: Refusals): CreateAnswer | undefined {
  if (!refusals?.refused.includes(index)) return [];
  if (refusals.unsealed?.includes(index)) return 'unsealed';
  const ids = new Set(batch.map(({ id }) => id));
  const known = refusals.known.filter(({ id }) => ids.has(id));
  return known.length > 0 ? known.map(toStored) : undefined;
}
