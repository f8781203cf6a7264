import { type AnyRow, openTables, type Tables } from '../engine/store/tables/schema.js';
import {
  type Indexes,
  type KeyPart,
  keyMaker,
  type Operation,
  type Range,
  type Scan,
  type Table,
  toSortable,
} from '../engine/store/tables/Table.js';
import { resultOf } from './requests.js';

/** The most that `getAll` takes. */
const MAX_COUNT = 2 ** 32 - 1;

/** A row, with its key in each index that holds it. */
interface Stored {
  readonly row: AnyRow;
  readonly keys: Readonly<Record<string, IDBValidKey | undefined>> & { readonly key: IDBValidKey };
}

/** The store's tables, as one transaction sees them. */
export function tablesOf(transaction: IDBTransaction): Tables {
  return openTables((name, indexes) => new IndexedDbTable(transaction.objectStore(name), indexes));
}

/** Makes the object store of a table, during an upgrade. */
export function createTable(database: IDBDatabase, name: string, indexes: object): void {
  const store = database.createObjectStore(name, { keyPath: 'keys.key' });
  for (const index of Object.keys(indexes)) if (index !== 'key') store.createIndex(index, `keys.${index}`);
}

/** A table in an object store. It need not wait for its writes, since a transaction's requests run in order. */
class IndexedDbTable implements Table<AnyRow> {
  readonly #store: IDBObjectStore;
  readonly #indexes: Indexes<AnyRow>;

  constructor(store: IDBObjectStore, indexes: Indexes<AnyRow>) {
    this.#store = store;
    this.#indexes = indexes;
  }

  *get(...key: KeyPart[]): Operation<AnyRow | undefined> {
    return (yield* resultOf<Stored | undefined>(this.#store.get(key.map(toSortable))))?.row;
  }

  *scan(index: string, scan: Scan = {}): Operation<AnyRow[]> {
    return (yield* this.#read(index, scan)).map(({ row }) => row);
  }

  *count(index: string, range: Range): Operation<number> {
    const keys = toKeyRange(range);
    return keys ? yield* resultOf(this.#source(index).count(keys)) : 0;
  }

  put(row: AnyRow): void {
    const keys = Object.entries(this.#indexes).map(([name, index]) => [name, keyMaker(index)(row)]);
    this.#store.put({ row, keys: Object.fromEntries(keys) as unknown });
  }

  *patch(index: string, range: Range, columns: AnyRow): Operation<number> {
    const rows = yield* this.scan(index, range);
    for (const row of rows) this.put({ ...row, ...columns });
    return rows.length;
  }

  *remove(index: string, range: Range): Operation<void> {
    const keys = toKeyRange(range);
    if (index === 'key' && keys) this.#store.delete(keys);
    else for (const stored of yield* this.#read(index, range)) this.#store.delete(stored.keys.key);
  }

  *#read(index: string, scan: Scan): Operation<Stored[]> {
    const keys = toKeyRange(scan);
    const limit = Math.min(Math.floor(scan.limit ?? Infinity), MAX_COUNT);
    if (!keys || limit < 1) return [];
    if (!scan.backwards) return yield* resultOf<Stored[]>(this.#source(index).getAll(keys, limit));

    const request = this.#source(index).openCursor(keys, 'prev');
    const found: Stored[] = [];
    for (let cursor; (cursor = yield* resultOf(request)); cursor.continue()) {
      if (found.push(cursor.value as Stored) === limit) break;
    }
    return found;
  }

  #source(index: string): IDBObjectStore | IDBIndex {
    return index === 'key' ? this.#store : this.#store.index(index);
  }
}

/** It is `undefined` if the range is empty, which IndexedDB cannot say. */
function toKeyRange({ prefix = [], above, below, upTo }: Range): IDBKeyRange | undefined {
  const start = prefix.map(toSortable);
  // An array sorts after each number and text, so this key lies past all that begin with `parts`.
  const past = (...parts: IDBValidKey[]): IDBValidKey => [...start, ...parts, []];
  const lower = above === undefined ? start : past(above);
  const upper = below === undefined ? (upTo === undefined ? past() : past(upTo)) : [...start, below];
  return indexedDB.cmp(lower, upper) < 0 ? IDBKeyRange.bound(lower, upper, false, true) : undefined;
}
