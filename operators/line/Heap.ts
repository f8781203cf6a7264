import { Fifo, type Link } from '../support/Fifo.js';

/** What a {@link Heap} holds. */
export interface Ranked {
  readonly priority: number;
  /** Among equal priorities, the lowest goes first. An item that has none, which is 0, gets one when it is pushed. */
  turn: number;
  /** Where it is in its heap. */
  position: number | Link<this>;
}

let turns = 0;

/**
 * A priority queue, with the highest first. Any item can be taken out, and keeps its turn if it comes back.
 * Most items arrive in order. Those go into a list, and only the others into a binary heap, which is slow once it
 * outgrows the processor's cache.
 */
export class Heap<T extends Ranked> {
  readonly #inOrder = new Fifo<T>();
  readonly #items: T[] = [];

  get first(): T | undefined {
    const listed = this.#inOrder.first;
    const heaped = this.#items[0];
    return heaped && (!listed || precedes(heaped, listed)) ? heaped : listed;
  }

  push(item: T): T {
    const { last } = this.#inOrder;
    item.turn ||= ++turns;
    if (last && precedes(item, last)) this.#settle(item, this.#items.length);
    else item.position = this.#inOrder.push(item);
    return item;
  }

  remove(item: T): void {
    if (typeof item.position !== 'number') return this.#inOrder.remove(item.position);
    const last = this.#items.pop() as T;
    if (last !== item) this.#settle(last, item.position);
  }

  /** Moves the hole at `position` up or down to where `item` belongs, and fills it. */
  #settle(item: T, position: number): void {
    const items = this.#items;
    while (position > 0) {
      const parent = items[(position - 1) >> 1] as T;
      if (!precedes(item, parent)) break;
      position = this.#move(parent, position);
    }
    while (2 * position + 1 < items.length) {
      const left = items[2 * position + 1] as T;
      const right = items[2 * position + 2];
      const child = right && precedes(right, left) ? right : left;
      if (!precedes(child, item)) break;
      position = this.#move(child, position);
    }
    this.#move(item, position);
  }

  /** Gives the position that `item` had. */
  #move(item: T, to: number): number {
    const from = item.position as number;
    item.position = to;
    this.#items[to] = item;
    return from;
  }
}

function precedes(one: Ranked, other: Ranked): boolean {
  return one.priority === other.priority ? one.turn < other.turn : one.priority > other.priority;
}
