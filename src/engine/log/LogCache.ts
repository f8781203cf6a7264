import type { UndecodableError } from '../encoding/UndecodableError.js';
import { undecodable } from '../store/sealed/Reads.js';
import type { Store, StoredExecution } from '../store/Store.js';
import { isSameRun, type KnownWithSignals, toKnown, withoutLog } from './Known.js';
import { replay, type Replayed } from './replay.js';
import { LONG_LOG } from './sizes.js';

/**
 * The characters of all the logs that are kept, as they are stored. Folded, they take up to twice as many bytes. One
 * that is longer is kept alone, or each of many calls for it would read all of it at once.
 */
const CAPACITY = 32 * 2 ** 20;

interface Kept extends KnownWithSignals {
  readonly log: Replayed;
}

/** Keeps the long logs that were read last, folded, so that reading one again costs only what is new. */
export class LogCache {
  readonly #store: Store;
  /** The least recently read comes first. */
  readonly #kept = new Map<string, Kept>();
  #size = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  /** What was true of this id some time ago. */
  peek(id: string): KnownWithSignals | undefined {
    return this.#kept.get(id);
  }

  /** Reads one execution. That it cannot be decoded is an answer, and no failure of the store to try again. */
  async read(id: string): Promise<KnownWithSignals | UndecodableError | undefined> {
    const earlier = this.#kept.get(id);
    const signalsFrom = earlier?.signals.paths.length ?? 0;
    const [stored] = await this.#store.read([{ id, from: earlier?.stored.seq, signalsFrom }]);
    if (earlier && !(stored && continues(stored, earlier.stored))) {
      this.#drop(id);
      return stored && this.read(id);
    }
    if (!stored || undecodable(stored)) return stored && undecodable(stored);

    const known = earlier ? goOn(earlier, stored, signalsFrom) : toKnown(stored);
    if (isWorthKeeping(known)) this.#keep(known);
    return known;
  }

  #keep(known: Kept): void {
    const { id } = known.stored;
    this.#drop(id);
    this.#kept.set(id, known);
    this.#size += sizeOf(known);
    for (const oldest of this.#kept.keys()) {
      if (this.#size <= CAPACITY || oldest === id) break;
      this.#drop(oldest);
    }
  }

  #drop(id: string): void {
    const kept = this.#kept.get(id);
    if (kept) this.#size -= sizeOf(kept);
    this.#kept.delete(id);
  }
}

/** A database that was restored from a backup may have less of it. */
function continues(stored: StoredExecution, earlier: StoredExecution): boolean {
  return isSameRun(stored, earlier) && stored.seq >= earlier.seq && stored.signalCount >= earlier.signalCount;
}

function goOn({ stored: { seq }, log, signals }: Kept, news: StoredExecution, signalsFrom: number): KnownWithSignals {
  signals.add(news.signals, signalsFrom);
  return { stored: withoutLog(news), log: replay(news, { log, seq }), signals };
}

function isWorthKeeping(known: KnownWithSignals): known is Kept {
  return !(known.log instanceof Error) && !known.signals.damage && sizeOf(known as Kept) > LONG_LOG;
}

/** The store may not know the size of what an earlier release finished. */
function sizeOf({ stored, log }: Kept): number {
  return Math.max(stored.size, log.size);
}
