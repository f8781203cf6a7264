import type { RetryLoop } from '../attempt/RetryLoop.js';
import { Line, Waiter } from '../line/Line.js';
import type { Capacity } from './refill.js';

/** A pulled task that has not ended. */
export class Held<T> extends Waiter {
  readonly id: number;
  readonly task: T;
  /** Set if it is to wait for a slot. */
  pulledAt = 0;
  /** Set once it runs. */
  attempts: RetryLoop | undefined;

  constructor(id: number, task: T) {
    super();
    this.id = id;
    this.task = task;
  }
}

/** The line of a processor. Its tasks can be given back, and one that fails takes the rest of its partition with it. */
export class Gate<T> extends Line<Held<T>> implements Capacity {
  /** How many tasks have run and ended. */
  ended = 0;
  /** Arriving tasks are to be released, not added. */
  shut = false;

  /** Made when first needed, since most processors never look a task up. */
  #byTask: Map<T, Held<T>> | undefined;

  /** Looks up a task that is equal to no other. */
  find(task: T): Held<T> | undefined {
    this.#byTask ??= new Map(this.list().map((held) => [held.task, held]));
    return this.#byTask.get(task);
  }

  override add(held: Held<T>): void {
    super.add(held);
    this.#byTask?.set(held.task, held);
  }

  override remove(held: Held<T>): void {
    super.remove(held);
    this.#byTask?.delete(held.task);
    if (held.hasSlot) this.ended++;
  }

  /** Removes a task that will not succeed. Those behind it cannot run in order now, and are removed and returned. */
  drop(held: Held<T>): Held<T>[] {
    const stranded: Held<T>[] = [];
    for (let next = held.behind; next; next = next.behind) stranded.push(next);
    for (const gone of [...stranded, held]) this.remove(gone);
    return stranded;
  }

  /** Removes and returns every waiting task. */
  dropWaiting(): Held<T>[] {
    const waiting = this.list().filter((held) => !held.hasSlot);
    for (const held of waiting) this.remove(held);
    return waiting;
  }
}
