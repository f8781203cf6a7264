import {
  answered,
  type Index,
  type Indexes,
  type KeyPart,
  keyReaders,
  type Operation,
  type Range,
  type Scan,
  type Table,
  toSortable,
} from '../tables/Table.js';
import { SortedSet } from './SortedSet.js';

/** Where a row is kept. Indexes hold these, so a write that leaves a row in its place costs them nothing. */
interface Cell<Row> {
  row: Row;
}

/** A table in memory. */
export class MemoryTable<Row> implements Table<Row> {
  readonly #indexes: Readonly<Record<string, MemoryIndex<Row>>>;
  readonly #all: readonly MemoryIndex<Row>[];

  constructor(indexes: Indexes<Row>) {
    const named = Object.entries(indexes).map(([name, index]) => [name, new MemoryIndex(index, indexes.key)] as const);
    this.#indexes = Object.fromEntries(named);
    this.#all = Object.values(this.#indexes);
  }

  get(...key: KeyPart[]): Operation<Row | undefined> {
    return answered(this.#index('key').scan({ prefix: key, limit: 1 })[0]?.row);
  }

  scan(index: string, scan: Scan = {}): Operation<Row[]> {
    const cells = this.#index(index).scan(scan);
    return answered(cells.map(({ row }) => row));
  }

  count(index: string, range: Range): Operation<number> {
    return answered(this.#index(index).count(range));
  }

  put(row: Row, before?: Row): void {
    const known = before && this.#index('key').cells.find({ row });
    const cell = known ?? { row };
    const moved = known ? this.#all.filter((index) => !index.isSamePlace(known.row, row)) : this.#all;
    if (known) for (const index of moved) index.leave(cell);
    cell.row = row;
    for (const index of moved) index.enter(cell);
  }

  patch(index: string, range: Range, columns: Partial<Row>): Operation<number> {
    const cells = this.#index(index).scan(range);
    for (const { row } of cells) this.put({ ...row, ...columns }, row);
    return answered(cells.length);
  }

  remove(index: string, range: Range): Operation<void> {
    for (const cell of this.#index(index).scan(range)) for (const each of this.#all) each.leave(cell);
    return answered(undefined);
  }

  #index(name: string): MemoryIndex<Row> {
    return this.#indexes[name] as MemoryIndex<Row>;
  }
}

class MemoryIndex<Row> {
  readonly cells = new SortedSet<Cell<Row>>((a, b) => this.#compare(a.row, b.row));
  readonly #holds: (row: Row) => boolean;
  readonly #readers: readonly ((row: Row) => string | number)[];

  /** The table's key breaks ties. */
  constructor({ by, where = () => true }: Index<Row>, key: Index<Row>) {
    this.#holds = where;
    this.#readers = keyReaders({ by: [...new Set([...by, ...key.by])] });
  }

  enter(cell: Cell<Row>): void {
    if (this.#holds(cell.row)) this.cells.add(cell);
  }

  leave(cell: Cell<Row>): void {
    if (this.#holds(cell.row)) this.cells.delete(cell);
  }

  isSamePlace(before: Row, after: Row): boolean {
    const isHeld = this.#holds(before);
    return isHeld === this.#holds(after) && (!isHeld || this.#compare(before, after) === 0);
  }

  scan(scan: Scan): Cell<Row>[] {
    return this.cells.slice((cell) => this.#sideOf(cell.row, scan), scan);
  }

  count(range: Range): number {
    return this.cells.count((cell) => this.#sideOf(cell.row, range));
  }

  #compare(a: Row, b: Row): number {
    for (const read of this.#readers) {
      const order = compare(read(a), read(b));
      if (order !== 0) return order;
    }
    return 0;
  }

  /** Below 0 if a row lies before the range, above 0 if it lies after it, and 0 within it. */
  #sideOf(row: Row, { prefix = [], above, below, upTo }: Range): number {
    let column = 0;
    for (const read of this.#readers) {
      const part = read(row);
      if (column === prefix.length) {
        if (above !== undefined && compare(part, above) <= 0) return -1;
        return Number(
          (below !== undefined && compare(part, below) >= 0) || (upTo !== undefined && compare(part, upTo) > 0),
        );
      }
      const order = compare(part, toSortable(prefix[column++]));
      if (order !== 0) return order;
    }
    return 0;
  }
}

function compare(a: string | number, b: string | number): number {
  if (a === b) return 0;
  return (typeof a === typeof b ? a < b : typeof a === 'number') ? -1 : 1;
}
