import { toInteger } from '../../engine/store/sql/toInteger.js';
import type { FoundSchedules, ScheduleQuery, StoredSchedule } from '../../engine/store/Store.js';
import type { Context } from '../Context.js';
import { ENTRY_POINT, NOW } from '../sql/language.js';

export const READ_SCHEDULES_FUNCTION = `
create or replace function juggle_read_schedules(query jsonb, wanted bigint) returns json stable ${ENTRY_POINT} as $$
declare
  now float8 := ${NOW};
  after text := coalesce(query->>'after', '');
  sagas text[] := array(select distinct jsonb_array_elements_text(query->'sagas'));
  passed_over text[] := array(select jsonb_array_elements_text(query->'except'));
  schedules juggle_schedules[];
  soonest float8;
begin
  if query->>'type' = 'named' then
    schedules := array(select s from juggle_schedules s where id = query->>'name');
  elsif query->>'type' = 'page' and query ? 'owner' then
    schedules := array(
      select s from juggle_schedules s where owner = query->>'owner' and id > after order by id limit wanted
    );
  elsif query->>'type' = 'page' then
    schedules := array(select s from juggle_schedules s where id > after order by id limit wanted);
  else
    schedules := array(
      select s from unnest(sagas) known, lateral (
        select s from juggle_schedules s where saga = known and next_at <= now and id not in (select unnest(passed_over))
        order by next_at limit wanted
      ) due
      order by (s).next_at, (s).id limit wanted
    );
    select min((select next_at from juggle_schedules where saga = known and next_at > now order by next_at limit 1))
    into soonest from unnest(sagas) known;
  end if;
  return json_build_object('now', now, 'schedules', schedules, 'nextAt', soonest);
end $$;`;

interface ScheduleRow {
  readonly id: string;
  readonly revision: number;
  readonly saga: string;
  readonly owner: string | null;
  readonly timing: string;
  readonly detail: string;
  readonly next_at: number | null;
  readonly last_execution: string | null;
}

export async function readSchedules({ db }: Context, query: ScheduleQuery): Promise<FoundSchedules> {
  const { now, schedules, nextAt } = await db.call<{ now: number; schedules: ScheduleRow[]; nextAt: number | null }>(
    'juggle_read_schedules',
    JSON.stringify(query),
    query.type === 'named' ? 1 : toInteger(query.limit),
  );
  return { now, schedules: schedules.map(toSchedule), nextAt: nextAt ?? undefined };
}

function toSchedule(row: ScheduleRow): StoredSchedule {
  return {
    name: row.id,
    revision: row.revision,
    saga: row.saga,
    owner: row.owner ?? undefined,
    timing: row.timing,
    detail: row.detail,
    nextAt: row.next_at ?? undefined,
    lastExecution: row.last_execution ?? undefined,
  };
}
