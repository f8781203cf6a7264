import { createHash } from 'node:crypto';
import type { NewExecution } from '../../engine/store/Store.js';
import { HELPER } from '../sql/language.js';
import { sizeOf } from '../sql/rows.js';

/** Cancels what is pending under a key, and came before the position `newcomer`. It gives hints. */
export const SUPERSEDE_FUNCTION = `
create or replace function juggle_supersede(newcomer bigint, given jsonb) returns text[] ${HELPER} as $$
declare
  records text[] := array(select jsonb_array_elements_text(given->'records'));
  ids text[];
  partitions text[];
begin
  with cancelled as (
    update juggle_executions
    set seq = seq + cardinality(records), size = size + (given->'size')::bigint, cancel_requested = true,
      status = 'cancelled', cancellable = (given->'cancellable')::boolean, finished_at = (given->'finishedAt')::float8,
      waiting_for_signal = (given->'waitingForSignal')::boolean, detail = given->>'detail',
      lease_until = null, wake_at = null, waiting = false, admission = null, takeovers = 0, declined_by = null
    where supersede_key = given->>'key' and status = 'pending' and position < newcomer
    returning position, id, partition, epoch, seq - cardinality(records) as first
  ), logged as (
    insert into juggle_writes (execution, seq, epoch, record, later)
    select position, first, epoch, records[1], nullif(records[2:], '{}') from cancelled
  )
  select array_agg(id order by position), array_agg(distinct partition) into ids, partitions from cancelled;

  if ids is null then return '{}'; end if;
  return array(select type || id from unnest(array['appended ', 'sent ']) type, unnest(ids) id)
    || juggle_advance(partitions, newcomer - 1) || juggle_note_endings(ids, null);
end $$;`;

/** The three together may be too long to index. */
export function supersedeKeyOf({ saga, owner, supersede }: NewExecution): string | undefined {
  return (
    supersede &&
    createHash('sha256')
      .update(JSON.stringify([saga, owner, supersede.key]))
      .digest('base64')
  );
}

/** The parameter `supersedes`: what `juggle_supersede` is given, by the id of each execution that supersedes. */
export function toSupersedes(executions: readonly NewExecution[]): string {
  const entries = executions.flatMap((execution) => {
    if (!execution.supersede) return [];
    const { records, summary } = execution.supersede;
    return [[execution.id, { key: supersedeKeyOf(execution), records, size: sizeOf(records), ...summary }] as const];
  });
  return JSON.stringify(Object.fromEntries(entries));
}
