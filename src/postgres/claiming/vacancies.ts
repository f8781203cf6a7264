import { RANK } from '../sql/conditions.js';
import { HELPER } from '../sql/language.js';
import { roomFor } from './room.js';

/*
 * The backlog of an owner at its limit would be in the way of every claim. So the claim that passes over it marks it
 * "held", which takes it out of the queue, and what joins such a backlog is held from the start. Each ending leaves a
 * row in `juggle_vacancies`, on which the next claim puts as many of that owner's back as there is room for.
 */

/** Passing over this few costs less than holding them and putting them back. */
export const TOLERATED = 16;
/** The most that one claim holds, or puts back, so that it ends soon whatever the backlog. */
export const MAX_MOVES = 5_000;

/** Notes that executions have ended, and hints if a limit has room because of it. */
const VACATE = `
create or replace function juggle_vacate(ids text[]) returns text[] ${HELPER} as $$
declare
  hints text[];
begin
  with limited as (
    select e.saga, e.owner, l.max_active_per_owner from juggle_executions e, lateral (
      select max_active_per_owner from juggle_limits
      where saga = e.saga and coalesce(max_active, max_active_per_owner) is not null limit 1
    ) l
    where e.id = any(ids)
  ), vacated as (
    insert into juggle_vacancies
    select distinct saga, owner from limited where owner is not null and max_active_per_owner is not null
  )
  select array(select 'claimable Infinity' from limited limit 1) into hints;
  return hints;
end $$;`;

/** The held executions of the saga and owner in `row`. */
function heldOf(row: string): string {
  return `saga = ${row}.saga and admission = 'held' and owner = ${row}.owner`;
}

function firstVersion(condition: string): string {
  return `select version from juggle_executions where ${condition} order by version limit 1`;
}

/** Whether to hold the new execution `given` from the start, where `nth` counts those of its owner so far. */
export const IS_CROWDED = `given.owner is not null and (
  select nth > max_active_per_owner + ${TOLERATED} or exists (${firstVersion(heldOf('given'))})
  from juggle_limits where saga = given.saga and max_active_per_owner is not null
) is true`;

/** A vacancy stays open if this claim could not put back all that it has room for. */
const FILL_VACANCIES = `
create or replace function juggle_fill_vacancies(names text[]) returns void ${HELPER} as $$
declare
  budget integer := ${MAX_MOVES};
  vacancy record;
  room bigint;
  of_version bigint;
  first text[];
  moved integer;
  is_open boolean;
begin
  for vacancy in
    with taken as (delete from juggle_vacancies where saga = any(names) returning saga, owner)
    select saga, owner, version from (select distinct * from taken) v, lateral (${firstVersion(heldOf('v'))}) held
  loop
    room := greatest(0, least(${roomFor('vacancy.saga', 'vacancy.owner')}, budget));
    is_open := budget <= 0;

    -- Version by version, so that one which no worker has holds up no other.
    of_version := vacancy.version;
    while of_version is not null and room > 0 loop
      first := array(
        select id from juggle_executions where ${heldOf('vacancy')} and version = of_version
        order by ${RANK}, position limit room
      );
      update juggle_executions set admission = null where id = any(array(
        select id from juggle_executions where id = any(first) and (admission = 'held') is true
        for no key update skip locked
      ));
      get diagnostics moved = row_count;
      budget := budget - moved;
      is_open := is_open or budget <= 0 or moved < cardinality(first);
      of_version := (${firstVersion(`${heldOf('vacancy')} and version > of_version`)});
    end loop;
    if is_open then insert into juggle_vacancies values (vacancy.saga, vacancy.owner); end if;
  end loop;
end $$;`;

export const VACANCY_FUNCTIONS = VACATE + FILL_VACANCIES;
