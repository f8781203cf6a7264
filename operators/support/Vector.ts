const BITS = 5;
const MASK = 2 ** BITS - 1;

/** An immutable, sparse array. It is a tree of short arrays, so `with` copies one path and not the whole. */
export class Vector<T> {
  readonly #root: readonly unknown[];
  readonly #shift: number;

  constructor(root: readonly unknown[] = [], shift = 0) {
    this.#root = root;
    this.#shift = shift;
  }

  at(index: number): T | undefined {
    let node: readonly unknown[] | undefined = index >>> this.#shift > MASK ? undefined : this.#root;
    for (let shift = this.#shift; shift > 0; shift -= BITS) node = node?.[(index >>> shift) & MASK] as typeof node;
    return node?.[index & MASK] as T | undefined;
  }

  with(index: number, item: T): Vector<T> {
    if (index >>> this.#shift > MASK) return new Vector<T>([this.#root], this.#shift + BITS).with(index, item);
    return new Vector(replace(this.#root, this.#shift, index, item), this.#shift);
  }

  /** The same vector, with a gap where it has an item at `index`. */
  without(index: number): Vector<T> {
    return new Vector(replace(this.#root, this.#shift, index, undefined), this.#shift);
  }

  /**
   * Merges what `measure` says of each item, in order. `known` keeps the result for each part, so that a vector which
   * shares most of them with an earlier one costs little.
   */
  summarize<S>(measure: (item: T) => S, merge: (parts: S[]) => S, known: WeakMap<object, S>): S {
    const visit = (node: readonly unknown[], shift: number): S => {
      let summary = known.get(node);
      if (summary !== undefined) return summary;
      const parts = node.filter(Boolean);
      summary = merge(parts.map((part) => (shift ? visit(part as unknown[], shift - BITS) : measure(part as T))));
      known.set(node, summary);
      return summary;
    };
    return visit(this.#root, this.#shift);
  }
}

function replace(node: readonly unknown[] = [], shift: number, index: number, item: unknown): unknown[] {
  const copy = node.slice();
  const slot = (index >>> shift) & MASK;
  copy[slot] = shift === 0 ? item : replace(node[slot] as unknown[] | undefined, shift - BITS, index, item);
  return copy;
}
