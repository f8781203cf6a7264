import { type AnyRow, INDEXES, openTables, type Tables } from '../engine/store/tables/schema.js';
import type { Search } from '../engine/store/tables/search.js';
import { answered, type Indexes, type Operation, type Range, runAtOnce } from '../engine/store/tables/Table.js';
import { Transaction } from '../engine/store/tables/Transaction.js';
import { type Connection, transaction } from './database.js';
import { checkVersion } from './migrations.js';
import { sqlSearch } from './search.js';
import { SqliteTable } from './SqliteTable.js';

export type Call = (tx: Transaction) => Operation<unknown>;

/** Changes with each commit of another connection, and with each row that this one writes. */
const STAMP = `select data_version || ' ' || total_changes() as stamp from pragma_data_version`;

/** The store's tables, on one connection. */
export class SqliteTables {
  static readonly #opened = new WeakMap<Connection, SqliteTables>();

  readonly #db: Connection;
  readonly #executions: Executions;
  readonly #storage: { readonly tables: Tables; readonly search: Search };
  /** As the last transaction left it, if that has committed. */
  #stamp: string | undefined;

  static on(db: Connection): SqliteTables {
    const tables = this.#opened.get(db) ?? new SqliteTables(db);
    this.#opened.set(db, tables);
    return tables;
  }

  private constructor(db: Connection) {
    const executions = new Executions(db, 'executions', INDEXES.executions as unknown as Indexes<AnyRow>);
    const tables = openTables((name, indexes) =>
      name === 'executions' ? executions : new SqliteTable(db, name, indexes),
    );
    this.#db = db;
    this.#executions = executions;
    this.#storage = { tables, search: sqlSearch(db, executions) };
  }

  /** Makes the calls in one transaction. */
  transact(mode: 'deferred' | 'immediate', calls: readonly Call[]): unknown[] {
    const [answers, stamp] = transaction(this.#db, mode, () => {
      const tx = this.enter();
      return [calls.map((call) => runAtOnce(call(tx))), this.#readStamp()] as const;
    });
    this.#stamp = stamp;
    return answers;
  }

  /** Begins work in the transaction that is open. It throws if a later release has migrated the tables. */
  enter(): Transaction {
    const known = this.#stamp;
    this.#stamp = undefined;
    if (this.#readStamp() !== known) {
      this.#executions.leased.clear();
      checkVersion(this.#db);
    }
    return new Transaction({ ...this.#storage, now: Date.now() });
  }

  #readStamp(): string | undefined {
    return this.#db.all<{ stamp: string }>(STAMP)[0]?.stamp;
  }
}

/** Remembers the entries that have a lease, so that a worker's next write need not read its row first. */
class Executions extends SqliteTable {
  readonly leased = new Map<unknown, AnyRow>();

  override get(id: string): Operation<AnyRow | undefined> {
    return this.leased.has(id) ? answered(this.leased.get(id)) : super.get(id);
  }

  override put(entry: AnyRow, before?: AnyRow): void {
    super.put(entry, before);
    if (entry.leaseUntil === undefined) this.leased.delete(entry.id);
    else this.leased.set(entry.id, entry);
  }

  override *patch(index: string, range: Range, columns: AnyRow): Operation<number> {
    const count = yield* super.patch(index, range, columns);
    if (count > 0) this.leased.clear();
    return count;
  }
}
