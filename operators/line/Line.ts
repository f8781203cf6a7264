import { Fifo, type Link } from '../support/Fifo.js';

/** A piece of work in a {@link Line}, from when it joins until it has ended or left. */
export class Waiter {
  /** Its partition, if it has one. */
  key: unknown;
  hasSlot = false;
  /** Its neighbours in its partition. */
  ahead: this | undefined;
  behind: this | undefined;
  /** Its place among all of the line. */
  link: Link<this> | undefined;
  /** Its place among those that lack only a slot. */
  place: unknown;
}

/** Says who is next, of the waiters that lack only a slot. */
export interface Order<W> {
  readonly first: W | undefined;
  /** Gives a place, for `remove`. */
  push(waiter: W): unknown;
  remove(place: unknown): void;
  /** Hears that `waiter` has been given a slot. */
  served?(waiter: W): void;
}

/**
 * The one line of waiters, behind every operator that has a limit. It admits a waiter when a slot is free and none of
 * its partition is ahead of it. It only keeps the books: its owner starts the work, and says when that has ended.
 */
export class Line<W extends Waiter> {
  /** `maxConcurrent`, as it is now. */
  limit = 0;
  running = 0;

  protected readonly ready: Order<W>;
  readonly #all = new Fifo<W>();
  readonly #lastOfPartition = new Map<unknown, W>();

  constructor(order: Order<W> = new Fifo<W>()) {
    this.ready = order;
  }

  /** How many wait or run. */
  get size(): number {
    return this.#all.size;
  }

  get waiting(): number {
    return this.size - this.running;
  }

  /** Those that wait or run, in the order of joining. */
  list(): W[] {
    return this.#all.toArray();
  }

  add(waiter: W): void {
    waiter.link = this.#all.push(waiter);
    if (waiter.key !== undefined) {
      waiter.ahead = this.#lastOfPartition.get(waiter.key);
      this.#lastOfPartition.set(waiter.key, waiter);
    }
    if (waiter.ahead) waiter.ahead.behind = waiter;
    else waiter.place = this.ready.push(waiter);
  }

  /** Gives a free slot to the next waiter, or to `waiter` if that lacks only a slot. */
  admit(waiter: W | undefined = this.ready.first): W | undefined {
    if (!waiter?.place || this.running >= this.limit) return undefined;
    this.ready.remove(waiter.place);
    this.ready.served?.(waiter);
    waiter.place = undefined;
    waiter.hasSlot = true;
    this.running++;
    return waiter;
  }

  /** Takes out one that runs or waits, if it is still in. The next of its partition moves up. */
  remove(waiter: W): void {
    const { link, place, key, ahead, behind } = waiter;
    if (!link) return;
    this.#all.remove(link);
    if (place) this.ready.remove(place);
    if (waiter.hasSlot) this.running--;
    waiter.link = waiter.place = waiter.ahead = waiter.behind = undefined;

    if (ahead) ahead.behind = behind;
    if (behind) {
      behind.ahead = ahead;
      if (!ahead) behind.place = this.ready.push(behind);
    } else if (ahead) {
      this.#lastOfPartition.set(key, ahead);
    } else if (key !== undefined) {
      this.#lastOfPartition.delete(key);
    }
  }
}
