import { Heap, type Ranked } from './Heap.js';
import type { Order } from './Line.js';

/** What takes {@link Turns}. */
export interface Sharer extends Ranked {
  readonly fairKey: unknown;
}

/** The waiters of one priority and one key. */
interface Lane<W extends Sharer> extends Ranked {
  readonly waiters: Heap<W>;
}

/** The highest priority goes first. Among equals the keys take turns, and the oldest waiter of a key goes first. */
export class Turns<W extends Sharer> implements Order<W> {
  readonly #next = new Heap<Lane<W>>();
  /** By priority, and then by key. Nothing that is empty is kept. */
  readonly #lanes = new Map<number, Map<unknown, Lane<W>>>();

  get first(): W | undefined {
    return this.#next.first?.waiters.first;
  }

  push(waiter: W): W {
    const { priority, fairKey } = waiter;
    let lane = this.#laneOf(waiter);
    if (!lane) {
      lane = this.#next.push({ priority, turn: 0, position: 0, waiters: new Heap() });
      this.#lanes.set(priority, (this.#lanes.get(priority) ?? new Map<unknown, Lane<W>>()).set(fairKey, lane));
    }
    return lane.waiters.push(waiter);
  }

  remove(waiter: W): void {
    const lane = this.#laneOf(waiter) as Lane<W>;
    lane.waiters.remove(waiter);
    if (lane.waiters.first) return;
    this.#next.remove(lane);
    const byKey = this.#lanes.get(waiter.priority);
    byKey?.delete(waiter.fairKey);
    if (!byKey?.size) this.#lanes.delete(waiter.priority);
  }

  /** Sends the waiter's key to the back. */
  served(waiter: W): void {
    const lane = this.#laneOf(waiter);
    if (!lane) return;
    this.#next.remove(lane);
    lane.turn = 0;
    this.#next.push(lane);
  }

  #laneOf({ priority, fairKey }: W): Lane<W> | undefined {
    return this.#lanes.get(priority)?.get(fairKey);
  }
}
