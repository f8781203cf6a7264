import { Subject } from 'rxjs';
import type { RetryLoop } from '../attempt/RetryLoop.js';
import { Line, type Waiter } from '../line/Line.js';
import type { Link } from '../support/Fifo.js';
import type { Capacity } from './refill.js';

/** A pulled task that has not ended. It does not extend `Waiter`, since that makes an empty task 4% slower. */
export class PulledTask<T> implements Waiter {
  readonly id: number;
  readonly task: T;
  readonly pulledAt: number;
  /** Set once it runs. */
  attempts: RetryLoop | undefined;

  key: unknown;
  hasSlot = false;
  ahead: this | undefined;
  behind: this | undefined;
  link: Link<this> | undefined;
  place: unknown;

  constructor(id: number, task: T, pulledAt: number) {
    this.id = id;
    this.task = task;
    this.pulledAt = pulledAt;
  }
}

/** The line of a processor. Its tasks can be given back, and one that fails takes the rest of its partition with it. */
export class Gate<T> extends Line<PulledTask<T>> implements Capacity {
  /** How many tasks have run and ended. */
  ended = 0;
  /** Arriving tasks are to be released, not added. */
  shut = false;
  /** Emits the key of each partition in which a task did not succeed. */
  readonly brokenKeys = new Subject<unknown>();

  override remove(pulled: PulledTask<T>): void {
    super.remove(pulled);
    if (pulled.hasSlot) this.ended++;
  }

  /** Removes a task that will not succeed. Those behind it cannot run in order now, and are removed and returned. */
  drop(pulled: PulledTask<T>): PulledTask<T>[] {
    const stranded: PulledTask<T>[] = [];
    for (let next = pulled.behind; next; next = next.behind) stranded.push(next);
    for (const gone of [...stranded, pulled]) this.remove(gone);
    if (pulled.key !== undefined) this.brokenKeys.next(pulled.key);
    return stranded;
  }

  /** Removes and returns every waiting task. */
  dropWaiting(): PulledTask<T>[] {
    const waiting = this.list().filter((pulled) => !pulled.hasSlot);
    for (const pulled of waiting) if (pulled.link) this.drop(pulled);
    return waiting;
  }
}
