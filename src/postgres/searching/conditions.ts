import type { Filter } from '../../engine/store/Store.js';
import { BACKDATED, BLOCK, BLOCK_SIZE, FINISHED } from '../sql/conditions.js';
import type { Query } from './Query.js';

type Conditions = { readonly [Member in keyof Filter]-?: (value: NonNullable<Filter[Member]>, query: Query) => string };

/** What each member of a filter asks of an execution. */
const CONDITIONS: Conditions = {
  saga: (saga, query) => `saga = ${query.bind(saga)}`,
  status: (statuses, query) => `status = any(array[${statuses.map((status) => query.bind(status)).join()}]::text[])`,
  version: (version, query) => `version = ${query.bind(version, 'bigint')}`,
  waitingForSignal: (waits, query) => `waiting_for_signal = ${query.bind(waits, 'boolean')}`,
  owner: (owner, query) => `owner = ${query.bind(owner)}`,
  partition: (partition, query) => `partition = ${query.bind(partition)}`,
  idPrefix: (prefix, query) => `id between ${query.bind(prefix)} and ${query.bind(`${prefix}\u{10FFFF}`)}`,
  labels: (labels, query) => `coalesce(labels, '{}') @> ${query.bind(JSON.stringify(labels), 'jsonb')}`,
  createdAfter: (moment, query) => `created_at > ${query.bind(moment, 'float8')}`,
  createdBefore: (moment, query) => `created_at < ${query.bind(moment, 'float8')}`,
  finishedBefore: (moment, query) => `status in ${FINISHED} and finished_at < ${query.bind(moment, 'float8')}`,
};

/** The condition that a filter's members make together. */
export function conditionOf(filter: Filter, query: Query): string {
  const conditions = Object.entries(CONDITIONS).flatMap(([member, toSql]) => {
    const value = filter[member as keyof Filter];
    return value === undefined ? [] : toSql(value as never, query);
  });
  return conditions.join(' and ') || 'true';
}

/** Bounds on the position of whatever matches a filter's times, each as an operator and its operand. */
export function timeBounds({ createdAfter, createdBefore, finishedBefore }: Filter, query: Query): string[] {
  const from = (moment: number): string =>
    `${outermostBlock('first', conditionOf({ createdAfter: moment }, query))} * ${BLOCK_SIZE}`;
  const upTo = (moment: number): string =>
    `(${outermostBlock('last', conditionOf({ createdBefore: moment }, query))} + 1) * ${BLOCK_SIZE}`;
  const lastBackdated = (moment: number): string => `(
    select position from juggle_executions where ${BACKDATED} and finished_at < ${query.bind(moment, 'float8')}
    order by position desc limit 1
  )`;

  return [
    createdAfter === undefined ? [] : `>= ${from(createdAfter)}`,
    createdBefore === undefined ? [] : `< ${upTo(createdBefore)}`,
    // What has finished by a moment was created by then, unless it is backdated.
    finishedBefore === undefined ? [] : `<= greatest(${upTo(finishedBefore)}, ${lastBackdated(finishedBefore)})`,
  ].flat();
}

/** The first or last block that has an execution whose `created_at` meets the condition. Each block takes two lookups. */
function outermostBlock(which: 'first' | 'last', condition: string): string {
  const [order, beyond] = which === 'first' ? ['asc', '>'] : ['desc', '<'];
  const next = (where: string): string =>
    `(select ${BLOCK} from juggle_executions where ${where} order by 1 ${order} limit 1)`;
  return `(
    with recursive blocks (block) as (
      ${next('true')} union all select ${next(`${BLOCK} ${beyond} block`)} from blocks where block is not null
    )
    select block from blocks
    where (select true from juggle_executions where ${BLOCK} = block and ${condition} limit 1) limit 1
  )`;
}
