/** A chunk is halved when it grows past this, which bounds what an insertion has to move. */
const MAX_CHUNK = 512;

/** Names a stretch of a set: it is below 0 for the items before it, 0 for those in it, and above 0 for those after it. */
type Side<T> = (item: T) => number;

/** Items in order, no two of which compare as equal. */
export class SortedSet<T> {
  readonly #compare: (a: T, b: T) => number;
  /** None is empty. */
  readonly #chunks: T[][] = [];

  constructor(compare: (a: T, b: T) => number) {
    this.#compare = compare;
  }

  add(item: T): void {
    const [at, index] = this.#placeOf(item);
    const chunk = (this.#chunks[at] ??= []);
    chunk.splice(index, 0, item);
    if (chunk.length > MAX_CHUNK) this.#chunks.splice(at + 1, 0, chunk.splice(MAX_CHUNK / 2));
  }

  /** Takes out the item that compares as equal, which must be there. */
  delete(item: T): void {
    const [at, index] = this.#placeOf(item);
    const chunk = this.#chunks[at];
    chunk?.splice(index, 1);
    if (chunk?.length === 0) this.#chunks.splice(at, 1);
  }

  /** The first `limit` items of a stretch, from either end. */
  slice(side: Side<T>, { backwards = false, limit = Infinity }): T[] {
    const found: T[] = [];
    let [at, index] = this.#seek((item) => (backwards ? side(item) <= 0 : side(item) < 0));
    while (found.length + 1 <= limit) {
      if (backwards && index === 0) index = this.#chunks[--at]?.length ?? 0;
      if (!backwards && index === this.#chunks[at]?.length) [at, index] = [at + 1, 0];
      const item = this.#chunks[at]?.[backwards ? --index : index++];
      if (item === undefined || side(item) !== 0) break;
      found.push(item);
    }
    return found;
  }

  count(side: Side<T>): number {
    const [firstChunk, start] = this.#seek((item) => side(item) < 0);
    const [lastChunk, end] = this.#seek((item) => side(item) <= 0);
    return this.#chunks.slice(firstChunk, lastChunk).reduce((sum, chunk) => sum + chunk.length, end - start);
  }

  #placeOf(item: T): [number, number] {
    return this.#seek((other) => this.#compare(other, item) < 0);
  }

  /** The chunk and the index of the first item that is not `below`, or else the end of the last chunk. */
  #seek(below: (item: T) => boolean): [number, number] {
    const chunksBelow = countBelow(this.#chunks, (chunk) => below(chunk.at(-1) as T));
    const at = Math.max(0, Math.min(chunksBelow, this.#chunks.length - 1));
    return [at, countBelow(this.#chunks[at] ?? [], below)];
  }
}

function countBelow<T>(items: readonly T[], below: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (below(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
