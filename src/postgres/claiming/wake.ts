import { DUE_SOME_TIME } from '../sql/conditions.js';
import { HELPER } from '../sql/language.js';
import { mayHave } from './queues.js';

/** The most executions of one definition that a claim wakes, so that it ends soon however many come due at once. */
const MAX_WAKES = 10_000;

/** A query for the first `count` parked executions of each definition that meet `condition`. */
function parked(condition: string, count: number, locking = ''): string {
  return `select found.* from (select unnest(names), unnest(versions)) known (name, version), lateral (
    select id, wake_at from juggle_executions
    where saga = known.name and version = known.version and ${DUE_SOME_TIME} and ${condition}
    order by wake_at limit ${count} ${locking}
  ) found where ${mayHave(DUE_SOME_TIME)}`;
}

/**
 * Lets what has come due join its queue, where it takes its turn by priority. It gives the lowest position that it
 * woke, and the moment at which the next comes due.
 */
export const WAKE_FUNCTION = `
create or replace function juggle_wake(names text[], versions bigint[], now float8, out first bigint, out next_at float8)
${HELPER} as $$
begin
  select min(wake_at) into next_at from (${parked('true', 1)}) soonest;
  if next_at is null or next_at > now then return; end if;

  with woken as (
    update juggle_executions set wake_at = null
    where id = any(array(select id from (${parked('wake_at <= now', MAX_WAKES, 'for no key update skip locked')}) due))
    returning position
  )
  select min(position) into first from woken;
  select min(wake_at) into next_at from (${parked('wake_at > now', 1)}) soonest;
end $$;`;
