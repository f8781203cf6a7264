import {
  answered,
  type Indexes,
  type KeyPart,
  keyMaker,
  type Operation,
  type Range,
  type Scan,
  type Table,
  toSortable,
} from '../tables/Table.js';
import { SortedSet } from './SortedSet.js';

type Key = readonly (string | number)[];

/** Where a row is kept. Indexes point to these, so a write that leaves a row in its place costs them nothing. */
interface Cell<Row> {
  row: Row;
  /** Its place in each index of the table that holds it. */
  readonly places: (Place<Row> | undefined)[];
}

interface Place<Row> {
  readonly key: Key;
  readonly cell: Cell<Row>;
}

interface MemoryIndex<Row> {
  readonly name: string;
  readonly keyOf: (row: Row) => Key | undefined;
  readonly places: SortedSet<Place<Row>>;
}

/** A table in memory. */
export class MemoryTable<Row> implements Table<Row> {
  readonly #indexes: readonly MemoryIndex<Row>[];

  constructor(indexes: Indexes<Row>) {
    this.#indexes = Object.entries(indexes).map(([name, { by, where }]) => ({
      name,
      // The table's key breaks ties.
      keyOf: keyMaker({ by: [...new Set([...by, ...indexes.key.by])], where }),
      places: new SortedSet((a, b) => compareKeys(a.key, b.key)),
    }));
  }

  get(...key: KeyPart[]): Operation<Row | undefined> {
    return answered(this.#find(key.map(toSortable))?.row);
  }

  scan(index: string, scan: Scan = {}): Operation<Row[]> {
    return answered(this.#cells(index, scan).map(({ row }) => row));
  }

  count(index: string, range: Range): Operation<number> {
    return answered(this.#index(index).places.count(sideOf(range)));
  }

  put(row: Row, before?: Row): void {
    const known = before && this.#find(this.#index('key').keyOf(row) as Key);
    this.#fill(known ?? { row, places: [] }, row);
  }

  patch(index: string, range: Range, columns: Partial<Row>): Operation<number> {
    const cells = this.#cells(index, range);
    for (const cell of cells) this.#fill(cell, { ...cell.row, ...columns });
    return answered(cells.length);
  }

  remove(index: string, range: Range): Operation<void> {
    for (const { places } of this.#cells(index, range)) {
      places.forEach((place, at) => place && this.#indexes[at]?.places.delete(place));
    }
    return answered(undefined);
  }

  #fill(cell: Cell<Row>, row: Row): void {
    cell.row = row;
    this.#indexes.forEach(({ keyOf, places }, at) => {
      const [old, key] = [cell.places[at], keyOf(row)];
      if (old && key && compareKeys(old.key, key) === 0) return;
      if (old) places.delete(old);
      const place = (cell.places[at] = key && { key, cell });
      if (place) places.add(place);
    });
  }

  #find(key: Key): Cell<Row> | undefined {
    return this.#index('key').places.slice((place) => compareKeys(place.key, key), { limit: 1 })[0]?.cell;
  }

  #cells(index: string, scan: Scan): Cell<Row>[] {
    const { places } = this.#index(index);
    return places.slice(sideOf(scan), scan).map(({ cell }) => cell);
  }

  #index(name: string): MemoryIndex<Row> {
    return this.#indexes.find((index) => index.name === name) as MemoryIndex<Row>;
  }
}

/** Tells whether a place lies before a range, in it or after it. */
function sideOf({ prefix = [], above, below, upTo }: Range): (place: { readonly key: Key }) => number {
  const start = prefix.map(toSortable);
  return ({ key }) => {
    const [order, next] = [compareKeys(key, start), key[start.length]];
    if (order !== 0 || next === undefined) return order;
    if (above !== undefined && compare(next, above) <= 0) return -1;
    return Number(
      (below !== undefined && compare(next, below) >= 0) || (upTo !== undefined && compare(next, upTo) > 0),
    );
  };
}

/** Compares as far as the second key goes. */
function compareKeys(a: Key, b: Key): number {
  for (let at = 0; at < b.length; at++) {
    if (a[at] !== b[at]) return compare(a[at] as Key[number], b[at] as Key[number]);
  }
  return 0;
}

function compare(a: string | number, b: string | number): number {
  if (a === b) return 0;
  return (typeof a === typeof b ? a < b : typeof a === 'number') ? -1 : 1;
}
