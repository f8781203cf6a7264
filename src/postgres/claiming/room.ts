import { LISTED_BY } from '../sql/conditions.js';

/*
 * What is active is counted from the executions themselves, so there is no counter that a crash could leave wrong. One
 * that is claimed and still pending has the `admission` "granted", and counts too.
 */

/** How many executions of a saga, or of one of its owners, are active, all as SQL. Counting stops at `cap`. */
export function countActive({ saga, owner, cap = 'all' }: { saga: string; owner?: string; cap?: string }): string {
  const scope = owner ? `saga = ${saga} and owner = ${owner}` : `saga = ${saga}`;
  const withStatus = (status: string): string =>
    `select from juggle_executions where ${LISTED_BY[owner ? 'owner' : 'saga']} and ${scope} and status = '${status}'`;
  return `(
    select count(*) from (
      ${withStatus('running')} union all ${withStatus('compensating')} union all
      select from juggle_executions where ${scope} and admission = 'granted'
      limit ${cap}
    ) active
  )`;
}

/** How many more executions may start under the limit of a saga, or under its limit for an owner. Null is any number. */
export function roomFor(saga: string, owner?: string): string {
  const most = owner ? 'rule.max_active_per_owner' : 'rule.max_active';
  return `(
    select ${most} - ${countActive({ saga, owner, cap: most })} from juggle_limits rule
    where rule.saga = ${saga} and ${most} is not null ${owner ? `and ${owner} is not null` : ''}
  )`;
}
