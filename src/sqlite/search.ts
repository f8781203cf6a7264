import { toInteger } from '../engine/store/sql/toInteger.js';
import type { Filter } from '../engine/store/Store.js';
import type { Entry } from '../engine/store/tables/Entry.js';
import { EQUAL, type Search, statesOf } from '../engine/store/tables/search.js';
import { answered } from '../engine/store/tables/Table.js';
import { type Connection, type Value } from './database.js';
import { FINISHED, LAYOUTS, toSnakeCase } from './layout.js';
import { type SqliteTable, toValue } from './SqliteTable.js';

const TABLE = LAYOUTS.executions.name;
/** A filter that at most this many executions pass is served by its own index, whose matches then need sorting. */
const FEW = 1_000;

/** A piece of a statement, with what it binds. */
type Sql = readonly [text: string, ...values: Value[]];

/** Finds executions in SQL, through the index that suits the filter. */
export function sqlSearch(db: Connection, executions: SqliteTable): Search {
  const entriesAt = ([positions, ...values]: Sql): Entry[] =>
    executions.select(`${TABLE} where position in (${positions})`, values) as unknown as Entry[];

  /** Selects the positions of the matches that also pass `bounds`, in a way that can be ordered by position. */
  function positionsOf(filter: Filter, bounds: readonly Sql[]): Sql {
    const conditions = [...conditionsOf(filter), ...bounds];
    const select = (column: string, source: string, ...more: Sql[]): Sql => {
      const [where, ...values] = join([...more, ...conditions], ' and ');
      return [`select ${column} from ${source} where ${where}`, ...values];
    };

    const narrow = rangesOf(filter).find(([from, ...values]) => {
      return db.number(`select count(*) from (select 1 from ${from} limit ${FEW + 1})`, ...values) <= FEW;
    });
    if (narrow) {
      const [from, ...values] = narrow;
      return select('position', `${TABLE} not indexed`, [`position in (select position from ${from})`, ...values]);
    }
    const [label] = Object.entries(filter.labels ?? {});
    if (label && filter.partition === undefined) {
      const source = `juggle_labels cross join ${TABLE} not indexed using (position)`;
      return select('juggle_labels.position', source, ['name = ? and value = ?', ...label]);
    }
    const source = `${TABLE} indexed by juggle_executions_by_${indexFor(filter)}`;
    const ofEachState = statesOf(filter).map(([status, waits]) =>
      select('position', source, ['status = ? and waiting_for_signal = ?', status, Number(waits)]),
    );
    return join(ofEachState, ' union all ');
  }

  return {
    page(filter, { before = Infinity, after, limit }) {
      const [sql, ...values] = positionsOf(filter, [['position > ? and position < ?', after ?? 0, before]]);
      const order = after === undefined ? 'desc' : 'asc';
      return answered(entriesAt([`${sql} order by 1 ${order} limit ?`, ...values, toInteger(limit)]));
    },
    count(filter, status, cap) {
      const [sql, ...values] = positionsOf({ ...filter, status: [status] }, []);
      return answered(db.number(`select count(*) from (${sql} limit ?)`, ...values, toInteger(cap)));
    },
    finished(filter, limit) {
      const index = `juggle_executions_finished${filter.saga === undefined ? '' : '_by_saga'}`;
      const [where, ...values] = join(conditionsOf(filter), ' and ');
      const sql = `select position from ${TABLE} indexed by ${index} where ${where} limit ?`;
      return answered(entriesAt([sql, ...values, toInteger(limit)]));
    },
  };
}

function conditionsOf(filter: Filter): Sql[] {
  const { idPrefix, status, labels = {}, createdAfter, createdBefore, finishedBefore } = filter;
  return [
    ['true'],
    ...EQUAL.flatMap((column) => given(`${toSnakeCase(column)} = ?`, filter[column])),
    ...given('instr(id, ?) = 1', idPrefix),
    ...given(`instr(?, '"' || status || '"')`, status),
    ...given('created_at > ?', createdAfter),
    ...given('created_at < ?', createdBefore),
    ...given(`${FINISHED} and finished_at < ?`, finishedBefore),
    ...Object.entries(labels).map((label): Sql => [HAS_LABEL, ...label]),
  ];
}

const HAS_LABEL = `exists (select 1 from juggle_labels where name = ? and value = ? and position = ${TABLE}.position)`;

/** The rows that each filter lets through, where an index has them in some other order than a page's. */
function rangesOf(filter: Filter): Sql[] {
  const { idPrefix, version, labels, createdAfter, createdBefore, finishedBefore } = filter;
  const ranges: Sql[] = [
    ...given(`${TABLE} indexed by juggle_executions_by_version where version = ?`, version),
    ...given(`${TABLE} indexed by juggle_executions_finished where ${FINISHED} and finished_at < ?`, finishedBefore),
  ];
  // Text sorts by its bytes, and no character has this one.
  if (idPrefix) ranges.push([`${TABLE} where id >= ? and id < ? || x'ff'`, idPrefix, idPrefix]);
  if ((createdAfter ?? createdBefore) !== undefined) {
    const bounds = [createdAfter ?? -Infinity, createdBefore ?? Infinity];
    ranges.push([`${TABLE} where created_at > ? and created_at < ?`, ...bounds]);
  }
  if (!labels) return ranges;

  // A common label would have the search walk through all that have it.
  const { saga, owner, status } = filter;
  return [
    ...ranges,
    ...Object.entries(labels).map((label): Sql => ['juggle_labels where name = ? and value = ?', ...label]),
    ...given(`${TABLE} indexed by juggle_executions_by_saga where saga = ?`, saga),
    ...given(`${TABLE} indexed by juggle_executions_by_owner where owner = ?`, owner),
    ...given(
      `${TABLE} indexed by juggle_executions_by_status where status in (select value from json_each(?))`,
      status,
    ),
  ];
}

/** Each of these indexes ends in the status, `waiting_for_signal` and the position. */
function indexFor({ owner, saga, partition }: Filter): string {
  if (partition !== undefined) return 'partition';
  if (owner === undefined) return saga === undefined ? 'status' : 'saga';
  return saga === undefined ? 'owner' : 'owner_saga';
}

function given(text: string, value: unknown): Sql[] {
  return value === undefined ? [] : [[text, toValue(value)]];
}

function join(pieces: readonly Sql[], separator: string): Sql {
  return [pieces.map(([text]) => text).join(separator), ...pieces.flatMap(([, ...values]) => values)];
}
