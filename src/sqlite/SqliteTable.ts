import { toInteger } from '../engine/store/sql/toInteger.js';
import type { AnyRow, TableName } from '../engine/store/tables/schema.js';
import {
  answered,
  type Indexes,
  type KeyPart,
  type Operation,
  type Range,
  type Scan,
  type Table,
} from '../engine/store/tables/Table.js';
import { type Connection, type Value } from './database.js';
import { type ColumnType, indexNameOf, type Layout, LAYOUTS, toOrder, toSnakeCase } from './layout.js';

interface Column {
  readonly name: string;
  readonly sql: string;
  readonly type: ColumnType;
  /** Stands for it in a set of columns. */
  readonly bit: number;
}

/** The parts of the statements that use one index. */
interface IndexSql {
  readonly source: string;
  readonly where: string;
  readonly columns: readonly string[];
  readonly forwards: string;
  readonly backwards: string;
}

interface RangeSql extends Pick<IndexSql, 'source' | 'where'> {
  /** Those two together. */
  readonly from: string;
  readonly values: Value[];
}

/** One of the store's tables, as a real table with a column for each field. */
export class SqliteTable implements Table<AnyRow> {
  readonly #db: Connection;
  readonly #columns: readonly Column[];
  readonly #key: readonly string[];
  readonly #indexes: Readonly<Record<string, IndexSql>>;
  readonly #sql: Readonly<Record<'insert' | 'select' | 'get', string>>;
  /** The statement that updates one row, by the set of its changed columns. */
  readonly #updates = new Map<number, string>();
  /** Rows are copied from this, which keeps V8 from making dictionaries of them. */
  readonly #blank: AnyRow;

  constructor(db: Connection, table: TableName, indexes: Indexes<AnyRow>) {
    const layout: Layout = LAYOUTS[table];
    const columns = Object.entries(layout.columns).map(([name, type], at) => ({
      name,
      type,
      sql: toSnakeCase(name),
      bit: 2 ** at,
    }));
    const toSql = (index: string, by: readonly string[]): IndexSql => ({
      source: layout.indexes[index] ? `${layout.name} indexed by ${indexNameOf(table, index)}` : layout.name,
      where: layout.indexes[index] ?? 'true',
      columns: by.map(toSnakeCase),
      forwards: toOrder(by),
      backwards: toOrder(by, true),
    });
    this.#db = db;
    this.#columns = columns;
    this.#key = indexes.key.by;
    this.#indexes = Object.fromEntries(Object.entries(indexes).map(([index, { by }]) => [index, toSql(index, by)]));
    // A row comes as one text, since drivers take several times as long to hand over each column.
    const select = `select json_array(${columns.map(toJson).join()}) as json from`;
    this.#sql = {
      insert: `insert into ${layout.name} (${columns.map(({ sql }) => sql).join()}) values (${columns.map(() => '?').join()})`,
      select,
      get: `${select} ${this.#within('key', { prefix: this.#key }).from}`,
    };
    this.#blank = Object.fromEntries(columns.map(({ name }) => [name, undefined]));
  }

  get(...key: KeyPart[]): Operation<AnyRow | undefined> {
    return answered(this.#query(this.#sql.get, key.map(toValue))[0]);
  }

  scan(index: string, scan: Scan = {}): Operation<AnyRow[]> {
    const { from, values } = this.#within(index, scan);
    const order = this.#indexes[index]?.[scan.backwards ? 'backwards' : 'forwards'];
    return answered(this.select(`${from} order by ${order} limit ?`, [...values, toInteger(scan.limit)]));
  }

  count(index: string, range: Range): Operation<number> {
    const { from, values } = this.#within(index, range);
    return answered(this.#db.number(`select count(*) from ${from}`, ...values));
  }

  /** An update names only the columns that have changed, since SQLite rewrites each index whose column it names. */
  put(row: AnyRow, before?: AnyRow): void {
    if (!before) return void this.#db.run(this.#sql.insert, ...this.#columns.map(({ name }) => toValue(row[name])));
    const changed = this.#columns.filter(({ name }) => row[name] !== before[name]);
    if (changed.length === 0) return;
    const set = changed.reduce((sum, { bit }) => sum + bit, 0);
    const sql = this.#updates.get(set) ?? this.#update('key', { prefix: this.#key }, changed);
    this.#updates.set(set, sql);
    this.#db.run(sql, ...changed.map(({ name }) => toValue(row[name])), ...this.#key.map((name) => toValue(row[name])));
  }

  patch(index: string, range: Range, columns: AnyRow): Operation<number> {
    const changed = this.#columns.filter(({ name }) => name in columns);
    const values = [...changed.map(({ name }) => toValue(columns[name])), ...this.#within(index, range).values];
    return answered(this.#db.run(this.#update(index, range, changed), ...values));
  }

  remove(index: string, range: Range): Operation<void> {
    const { from, values } = this.#within(index, range);
    return answered(void this.#db.run(`delete from ${from}`, ...values));
  }

  /** Reads whole rows. `from` is the rest of the statement. */
  select(from: string, values: readonly Value[]): AnyRow[] {
    return this.#query(`${this.#sql.select} ${from}`, values);
  }

  #query(sql: string, values: readonly Value[]): AnyRow[] {
    return this.#db.all<{ json: string }>(sql, ...values).map(({ json }) => {
      const stored = JSON.parse(json) as unknown[];
      const row = { ...this.#blank };
      this.#columns.forEach(({ name, type }, index) => {
        row[name] = type === 'flag' ? stored[index] === 1 : (stored[index] ?? undefined);
      });
      return row;
    });
  }

  #update(index: string, range: Range, changed: readonly Column[]): string {
    const { source, where } = this.#within(index, range);
    return `update ${source} set ${changed.map(({ sql }) => `${sql} = ?`).join()} where ${where}`;
  }

  #within(index: string, { prefix = [], above, below, upTo }: Range): RangeSql {
    const { source, columns, where: condition } = this.#indexes[index] as IndexSql;
    const values = prefix.map(toValue);
    let where = prefix.reduce<string>((sql, _part, at) => `${sql} and ${columns[at]} is ?`, condition);
    const bound = (operator: string, value: Value | undefined): void => {
      if (value === undefined) return;
      where += ` and ${columns[prefix.length]} ${operator} ?`;
      values.push(value);
    };
    bound('>', above);
    bound('<', below);
    bound('<=', upTo);
    return { source, where, from: `${source} where ${where}`, values };
  }
}

export function toValue(value: unknown): Value {
  if (typeof value === 'object') return JSON.stringify(value);
  return typeof value === 'boolean' ? Number(value) : ((value as Value | undefined) ?? null);
}

function toJson({ sql, type }: Column): string {
  // Left to itself, SQLite writes only 15 digits of a real.
  if (type === 'number') return `iif(${sql} <> cast(${sql} as integer), json(quote(${sql})), cast(${sql} as integer))`;
  return type === 'json' ? `json(${sql})` : sql;
}
