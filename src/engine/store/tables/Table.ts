/**
 * Work on tables, written as a generator in which `yield*` stands where `await` would. Only IndexedDB ever makes it
 * wait. In memory and on SQLite it runs in one go, so nothing else can get inside its transaction.
 */
export type Operation<T> = Generator<unknown, T, unknown>;

/** An operation that has its answer already. */
// oxlint-disable-next-line require-yield
export function* answered<T>(answer: T): Operation<T> {
  return answer;
}

/** Runs an operation on tables that never make it wait. */
export function runAtOnce<T>(operation: Operation<T>): T {
  return operation.next().value as T;
}

/** Runs an operation for each item, one after another. Give it an arrow: a `function*` is slow to create. */
export function* inTurn<A, T>(items: readonly A[], operation: (item: A) => Operation<T>): Operation<T[]> {
  const answers: T[] = [];
  for (const item of items) answers.push(yield* operation(item));
  return answers;
}

/** What a column of an index may hold. `undefined` sorts first. */
export type KeyPart = string | number | boolean | undefined;

/** Says which rows an index holds, and in what order. */
export interface Index<Row> {
  /** Its columns. A numeric one with a minus sign sorts downwards. */
  readonly by: readonly `${'' | '-'}${keyof Row & string}`[];
  /** Default: every row. */
  readonly where?: ((row: Row) => boolean) | undefined;
}

/** The indexes of a table. `key` holds every row, and no two rows have the same place in it. */
export type Indexes<Row> = { readonly key: Index<Row> } & Readonly<Record<string, Index<Row>>>;

/** A stretch of an index. The default is all of it. */
export interface Range {
  /** The values of its first columns. */
  readonly prefix?: readonly KeyPart[];
  /** The column after the prefix is greater than this. */
  readonly above?: string | number | undefined;
  /** The column after the prefix is less than this. */
  readonly below?: number | undefined;
  /** In place of `below`: that column is at most this. */
  readonly upTo?: number | undefined;
}

/** Which rows of a range to read. */
export interface Scan extends Range {
  readonly backwards?: boolean;
  readonly limit?: number;
}

/** Rows of plain data in ordered indexes, as one transaction sees them. A row is replaced, and never changed. */
export interface Table<Row, Name extends string = string> {
  get(...key: KeyPart[]): Operation<Row | undefined>;
  scan(index: Name, scan?: Scan): Operation<Row[]>;
  count(index: Name, range: Range): Operation<number>;
  /** Adds a row, or replaces `before`, which must be the row of that key as it stands. */
  put(row: Row, before?: Row): void;
  /** Sets these columns in each row of the range, and gives the number of those. */
  patch(index: Name, range: Range, columns: Partial<Row>): Operation<number>;
  remove(index: Name, range: Range): Operation<void>;
}

/** A part of a key in a form that can be compared. Numbers sort before text. */
export function toSortable(part: KeyPart): string | number {
  return typeof part === 'string' ? part : Number(part ?? -Infinity);
}

/** Gives the key of a row in an index, or `undefined` if the index leaves it out. */
export function keyMaker<Row>({ by, where }: Index<Row>): (row: Row) => (string | number)[] | undefined {
  const columns = by.map((name) => ({ name: name.replace('-', '') as keyof Row, isDownwards: name.startsWith('-') }));
  return (row) =>
    where?.(row) === false
      ? undefined
      : columns.map(({ name, isDownwards }) => (isDownwards ? -Number(row[name]) : toSortable(row[name] as KeyPart)));
}
