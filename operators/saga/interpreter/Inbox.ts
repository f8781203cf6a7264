import { Fifo, type Link } from '../../support/Fifo.js';
import type { Stamped } from './Log.js';

/** What has happened, and is not yet folded in. */
export class Inbox {
  /** Nothing is taken out until a write is answered, which may take long. Meanwhile only a step's latest progress is kept. */
  blocked = false;

  readonly #entries = new Fifo<Stamped>();
  #reports: Map<string, Link<Stamped>> | undefined;

  push(entry: Stamped): void {
    const link = this.#entries.push(entry);
    if (!this.blocked || entry.type !== 'stepProgress') return;
    this.#reports ??= new Map();
    const earlier = this.#reports.get(entry.step);
    if (earlier) this.#entries.remove(earlier);
    this.#reports.set(entry.step, link);
  }

  shift(): Stamped | undefined {
    return this.#entries.shift();
  }
}
