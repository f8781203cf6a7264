import { FIRST_RANK, LAST_RANK, QUEUE, RANK, READY, UNSTARTED } from '../sql/conditions.js';
import { HELPER } from '../sql/language.js';
import { lock } from '../sql/locks.js';
import { firstInLine } from './queues.js';
import { roomFor } from './room.js';
import { MAX_MOVES, TOLERATED } from './vacancies.js';

const IS_UNSTARTED = `(${READY} and ${QUEUE} = ${UNSTARTED}) is true`;

const NEXT_PAGE = firstInLine({
  stretches: `select *, ${UNSTARTED} as queue,
      next_rank as first_rank, next_position as first_position, ${LAST_RANK} as last_rank
    from unnest(names, versions, shapes) known (name, version, shape) where name <> all(filled)`,
  isOpen: `(${roomFor('s.name')} <= 0) is not true`,
  count: 'page_size',
});

/**
 * A query for the executions in `rows`, with `room`, which is null without a limit, and `nth`, their place among those
 * that share it. The room is counted once for each `scope`.
 */
function withRoom(rows: string, scope: string, room: string): string {
  return `select id, saga, owner, rank, position, nth,
      max(case when nth = 1 then ${room} end) over (partition by ${scope}) as room
    from (
      select id, saga, owner, rank, position, row_number() over (partition by ${scope} order by rank, position) as nth
      from ${rows}
    ) c`;
}

/**
 * Gives the ids of executions that may start, of definitions whose sagas have a limit: the first `wanted` at least, or
 * all. It reads their queues page by page. Claims that find anything there take turns, and each counts what is active.
 */
export const ADMIT_FUNCTION = `
create or replace function juggle_admit(
  names text[], versions bigint[], shapes text[], running jsonb, wanted bigint, now float8
) returns text[] ${HELPER} as $$
declare
  next_rank integer := ${FIRST_RANK};
  next_position bigint := 0;
  page_size bigint := least(wanted, ${MAX_MOVES});
  page record;
  admitted text[] := '{}';
  -- Those whose owners have no room, and the sagas whose room the admitted take up.
  passed text[] := '{}';
  filled text[] := '{}';
begin
  if exists (select from juggle_vacancies where saga = any(names)) then
    perform ${lock('admission')};
    perform juggle_fill_vacancies(names);
  end if;

  loop
    select array_agg(id) as ids, max(array[rank, position]) as last into page from (${NEXT_PAGE}) found;
    exit when page.ids is null;
    perform ${lock('admission')};

    with candidates as (
      select id, saga, owner, ${RANK} as rank, position from juggle_executions
      where id = any(admitted || page.ids) and ${IS_UNSTARTED}
    ), by_owner as (
      ${withRoom('candidates', 'saga, owner', roomFor('c.saga', 'c.owner'))}
    ), by_saga as (
      ${withRoom('by_owner where (nth > room) is not true', 'saga', roomFor('c.saga'))}
    )
    select array(select id from by_saga where (nth > room) is not true),
      array(select saga from by_saga where nth = room),
      (passed || array(select id from by_owner where nth > room order by rank, position))[:${MAX_MOVES}]
    into admitted, filled, passed;

    exit when cardinality(admitted) >= wanted or cardinality(page.ids) < page_size;
    next_rank := page.last[1];
    next_position := page.last[2] + 1;
    page_size := least(4 * page_size + ${TOLERATED}, ${MAX_MOVES});
  end loop;

  if cardinality(passed) > ${TOLERATED} then
    update juggle_executions set admission = 'held' where id = any(array(
      select id from juggle_executions where id = any(passed) and ${IS_UNSTARTED} for no key update skip locked
    ));
  end if;
  return admitted;
end $$;`;
