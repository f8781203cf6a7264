import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';
import { toInteger } from '../../engine/store/sql/toInteger.js';
import type { Filter } from '../../engine/store/Store.js';
import { byStatus } from '../../engine/store/storeRules.js';
import type { Context } from '../Context.js';
import { choosePath } from './choosePath.js';
import { matches, statusesOf } from './matches.js';
import { Query } from './Query.js';

export async function count({ db }: Context, filter: Filter, cap: number): Promise<Record<ExecutionStatus, number>> {
  const query = new Query();
  const limit = query.bind(toInteger(cap), 'bigint');
  const counts: string[] = [];
  // A label that most executions have is a long way to the few that are stuck. So each status has its own path.
  for (const status of statusesOf(filter)) {
    const narrowed = { ...filter, status: [status] };
    const found = matches({ filter: narrowed, path: await choosePath(db, narrowed), columns: '', limit }, query);
    counts.push(`${query.bind(status)}, (select count(*) from (select from (${found}) found limit ${limit}) capped)`);
  }

  const [counted] = await query.run<Partial<Record<ExecutionStatus, number>>>(
    db,
    `select json_build_object(${counts.join()})`,
  );
  return byStatus((status) => counted?.[status] ?? 0);
}
