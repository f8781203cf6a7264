import { Fifo, type Link } from '../../../operators/support/Fifo.js';

/** A call's place in the line of each of its partitions. */
interface Ticket<T> {
  readonly places: Map<string, Link<Ticket<T>>>;
  /** Set from when the call is ready until it is sent. */
  ready: T | undefined;
}

/** How {@link PartitionLines} passes calls on. */
export interface Sender<T> {
  /** Sends calls together, in this order. It never rejects. */
  readonly send: (calls: readonly T[]) => Promise<void>;
  /** How much of one sending a call takes up, where 1 is all. */
  readonly shareOf: (call: T) => number;
}

/**
 * Sends each call only once those that came before it, in any of its partitions, are over. Calls that have waited in
 * one partition are sent together, so that a long line does not cost a round trip for each.
 */
export class PartitionLines<T> {
  readonly #sender: Sender<T>;
  readonly #lines = new Map<string, Fifo<Ticket<T>>>();

  constructor(sender: Sender<T>) {
    this.#sender = sender;
  }

  /** Takes a place now, for a call that may take time to get ready. One that gives `undefined` leaves the line. */
  enter(partitions: ReadonlySet<string>, gettingReady: Promise<T | undefined>): void {
    const ticket: Ticket<T> = { places: new Map(), ready: undefined };
    for (const partition of partitions) {
      const line = this.#lines.get(partition) ?? new Fifo();
      this.#lines.set(partition, line);
      ticket.places.set(partition, line.push(ticket));
    }
    void gettingReady.then((call) => {
      ticket.ready = call;
      if (call === undefined) this.#leave([ticket]);
      else this.#sendIfFirst(ticket);
    });
  }

  #sendIfFirst(first: Ticket<T>): void {
    if (first.ready === undefined) return;
    for (const partition of first.places.keys()) if (this.#lines.get(partition)?.first !== first) return;
    const tickets = [first, ...this.#followersOf(first, 1 - this.#sender.shareOf(first.ready))];
    const calls = tickets.map(({ ready }) => ready as T);
    for (const ticket of tickets) ticket.ready = undefined;
    void this.#sender.send(calls).then(() => this.#leave(tickets));
  }

  /** The calls right behind `first` that are ready, and wait in no other line. */
  *#followersOf(first: Ticket<T>, room: number): Generator<Ticket<T>> {
    const [place] = first.places.values();
    for (let link = place?.next; link?.item.ready !== undefined && link.item.places.size === 1; link = link.next) {
      room -= this.#sender.shareOf(link.item.ready);
      if (room < 0) return;
      yield link.item;
    }
  }

  #leave(tickets: readonly Ticket<T>[]): void {
    const places = tickets.flatMap((ticket) => [...ticket.places]);
    for (const [partition, link] of places) this.#lines.get(partition)?.remove(link);
    const next = new Set<Ticket<T>>();
    for (const [partition] of places) {
      const first = this.#lines.get(partition)?.first;
      if (first) next.add(first);
      else this.#lines.delete(partition);
    }
    for (const ticket of next) this.#sendIfFirst(ticket);
  }
}
