import { QUEUE, RANK, READY } from '../sql/conditions.js';

/*
 * SQL for reading the queues of `juggle_ready`. It takes `now` and `running` from the function around it.
 *
 * A *stretch* is the part of one queue of one definition that is to be read. Its columns are `name`, `version`, `shape`,
 * `queue`, `first_rank`, `first_position` and `last_rank`.
 */

/** The worker that asks may have it, if its definition has the column `shape`. */
export const FREE = `(lease_until is null or lease_until <= now) and not running ? id
  and (declined_by is null or shape <> all(declined_by))`;

/** A query for the first `count` executions of the stretch `s` that meet `condition`, from `start` on. */
function frontOf(condition: string, count = '1', start = 's.first_rank, s.first_position'): string {
  return `select id, ${RANK} as rank, position from juggle_executions
    where saga = s.name and version = s.version and ${QUEUE} = s.queue and ${READY}
      and (${RANK}, position) >= (${start}) and ${RANK} <= s.last_rank and ${FREE} and ${condition}
    order by ${RANK}, position limit ${count}`;
}

interface Search {
  /** A query for the stretches. */
  readonly stretches: string;
  /** What a stretch must meet. It is asked only of those that come first. */
  readonly isOpen?: string;
  /** What an execution must meet. */
  readonly condition?: string;
  readonly count: string;
  readonly locking?: string;
}

/**
 * A query for the first `count` executions of many stretches, in the order of claims. It looks definition by
 * definition, so a backlog that this worker cannot run costs it nothing. Only the `count` stretches with the best
 * fronts can take part, so each of the others costs one lookup.
 */
export function firstInLine({ stretches, isOpen = 'true', condition = 'true', count, locking = '' }: Search): string {
  return `select next.* from (
      select * from (
        select s.*, front.rank, front.position from (${stretches}) s, lateral (${frontOf(condition)}) front
        order by rank, position offset 0
      ) s
      where ${isOpen} order by rank, position limit ${count}
    ) s, lateral (${frontOf(condition, count, 's.rank, s.position')} ${locking}) next
    order by next.rank, next.position limit ${count}`;
}
