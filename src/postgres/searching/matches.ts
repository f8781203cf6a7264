import type { Filter } from '../../engine/store/Store.js';
import { STATUSES, isFinished } from '../../engine/store/storeRules.js';
import { LISTED_BY, RUN } from '../sql/conditions.js';
import { conditionOf, timeBounds } from './conditions.js';
import type { Query } from './Query.js';

/** Through which index to find the matches of a filter: a listing index, that of ids, or that of one label. */
export type Path =
  { readonly type: 'runs' | 'ids' } | { readonly type: 'label'; readonly key: string; readonly value: string };

export interface Search {
  readonly filter: Filter;
  readonly path: Path;
  readonly columns: string;
  /** The most to give from each run, as SQL. */
  readonly limit: string;
  /** Which of them to give, by their positions. Default: any. */
  readonly order?: 'asc' | 'desc';
  /** Further bounds on their positions, each as an operator and its operand. */
  readonly bounds?: readonly string[];
  readonly locking?: string;
}

/** A query for executions that match. The caller sorts them, and cuts them to its limit. */
export function matches(search: Search, query: Query): string {
  const { filter, path, columns, limit, order, bounds = [], locking = '' } = search;
  const allBounds = [...bounds, ...timeBounds(filter, query)];
  const within = (position: string): string => allBounds.map((bound) => `and ${position} ${bound}`).join(' ');
  const first = (position: string): string => `${order ? `order by ${position} ${order}` : ''} limit ${limit}`;

  switch (path.type) {
    case 'ids':
      return `select ${columns} from juggle_executions
        where ${conditionOf({ idPrefix: filter.idPrefix }, query)}
          and (${conditionOf(filter, query)} ${within('position')}) is true
        ${first('position')} ${locking}`;
    case 'label':
      return `select found.* from juggle_labels l, lateral (
          select ${columns} from juggle_executions where id = l.id and (${conditionOf(filter, query)}) is true
          limit 1 ${locking}
        ) found
        where ${hasLabel(path, query)} ${within('l.execution')} ${first('l.execution')}`;
    case 'runs': {
      const { scope, ofRun, rest } = split(filter, query);
      const runs = runsIn(scope, filter.saga === undefined ? RUN : RUN.slice(1));
      return `select found.* from (${runs} where ${ofRun}) run, lateral (
          select ${columns} from juggle_executions
          where ${scope} and ${RUN.map((column) => `${column} = run.${column}`).join(' and ')} ${within('position')}
            and (${rest}) is true
          ${first('position')} ${locking}
        ) found`;
    }
  }
}

export function hasLabel({ key, value }: { key: string; value: string }, query: Query): string {
  return `key = ${query.bind(key)} and value = ${query.bind(value)}`;
}

/** The statuses that a filter can match. */
export function statusesOf({ status = STATUSES, finishedBefore }: Filter): NonNullable<Filter['status']> {
  return finishedBefore === undefined ? status : status.filter(isFinished);
}

/** Splits a filter into what picks a part of one listing index, what picks runs in that, and what picks executions. */
function split(filter: Filter, query: Query): { scope: string; ofRun: string; rest: string } {
  const { saga, status: _status, version, waitingForSignal, partition, owner, ...others } = filter;
  const [index, key, unindexed] =
    partition !== undefined
      ? [LISTED_BY.partition, { partition }, { owner }]
      : [owner === undefined ? LISTED_BY.saga : LISTED_BY.owner, { owner }, {}];
  return {
    scope: `${index} and ${conditionOf({ ...key, saga }, query)}`,
    ofRun: conditionOf({ status: statusesOf(filter), version, waitingForSignal }, query),
    rest: conditionOf({ ...others, ...unindexed }, query),
  };
}

/** A query for the runs in a part of a listing index, which differ in `columns`. It skips from each to the next. */
function runsIn(scope: string, columns: readonly string[]): string {
  const next = (where: string): string =>
    `(select ${RUN.join()} from juggle_executions where ${scope} and ${where} order by ${columns.join()} limit 1)`;
  const isPastRun = `(${columns.join()}) > (${columns.map((column) => `runs.${column}`).join()})`;
  return `with recursive runs as (
    ${next('true')} union all select next.* from runs, lateral ${next(isPastRun)} next
  ) select * from runs`;
}
