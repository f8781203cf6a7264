import type { Transact } from '../engine/store/tables/tableStore.js';
import { CrashMarks } from './CrashMarks.js';
import { clearUpAfter, knownWorkers } from './leftLeases.js';

/** The time from when a page is shown until it is left. */
interface Visit {
  /** Resolves once the worker holds its lock. */
  readonly locked: Promise<void>;
  /** Gives up each lock that the visit holds or waits for. */
  readonly end: AbortController;
  /** The workers for whose locks it waits. */
  readonly watched: Set<string>;
}

/**
 * One worker's part in telling when a worker is gone, so that nobody need wait for its leases to run out. It holds a
 * Web Lock, which the browser frees when the page closes or crashes, and waits for the locks of the others.
 */
export class Presence {
  readonly #worker: string;
  readonly #transact: Transact;
  readonly #marks: CrashMarks;
  readonly #retired = new AbortController();
  #visit: Visit | undefined;
  /** Pending while the page is in the back/forward cache, where it would keep any lock. */
  #shown: Promise<unknown> | undefined;

  constructor(worker: string, database: string, transact: Transact) {
    this.#worker = worker;
    this.#transact = transact;
    this.#marks = new CrashMarks(database);
    const { signal } = this.#retired;
    const onHide = (): void => {
      this.#leave();
      this.#shown = new Promise((resolve) => addEventListener('pageshow', resolve, { once: true, signal }));
      void this.#shown.then(() => this.#arrive());
    };
    addEventListener('pagehide', onHide, { signal });
    // A hidden page may be discarded without an event, which is no crash either.
    addEventListener('visibilitychange', () => this.#mark(), { signal });
  }

  /** Goes before each claim. It takes the worker's lock, and clears up after the workers that are gone. */
  async prepare(ownWorkers: ReadonlyMap<string, unknown>): Promise<void> {
    await this.#shown;
    this.#retired.signal.throwIfAborted();
    const visit = this.#arrive();
    await visit.locked;
    const known = await this.#transact('read', (tx) => knownWorkers(tx, this.#marks));
    const others = [...known].filter((worker) => !ownWorkers.has(worker) && !visit.watched.has(worker));
    await Promise.all(others.map((worker) => this.#watch(visit, worker)));
  }

  retire(): void {
    this.#retired.abort();
    this.#leave();
  }

  #arrive(): Visit {
    if (this.#visit) return this.#visit;
    const end = new AbortController();
    const locked = new Promise<void>((held, failed) => {
      const hold = (): Promise<void> => untilAborted(end.signal, new Promise(() => held()));
      navigator.locks.request(lockOf(this.#worker), { mode: 'shared', signal: end.signal }, hold).catch(failed);
    });
    const visit = { locked, end, watched: new Set<string>() };
    locked.then(
      () => this.#mark(),
      () => this.#visit === visit && this.#leave(),
    );
    return (this.#visit = visit);
  }

  #leave(): void {
    const visit = this.#visit;
    this.#visit = undefined;
    this.#mark();
    visit?.end.abort();
  }

  #mark(): void {
    const isOnShow = typeof document === 'object' && document.visibilityState === 'visible';
    this.#marks.set(this.#worker, isOnShow && this.#visit !== undefined);
  }

  /** Clears up after a worker now if it is gone, and otherwise once it is. If that fails, the next claim tries again. */
  async #watch({ end: { signal }, watched }: Visit, worker: string): Promise<void> {
    const clearUp = (): Promise<void> =>
      untilAborted(
        signal,
        this.#transact('write', (tx) => clearUpAfter(tx, this.#marks, worker)),
      );
    await navigator.locks.request(lockOf(worker), { ifAvailable: true }, async (lock) => {
      if (lock) return clearUp();
      watched.add(worker);
      const forget = (): boolean => watched.delete(worker);
      navigator.locks.request(lockOf(worker), { signal }, clearUp).then(forget, forget);
    });
  }
}

function lockOf(worker: string): string {
  return `rxjs-juggle worker ${worker}`;
}

/** A lock is held until the promise of its callback settles. */
function untilAborted(signal: AbortSignal, work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const stop = (): void => resolve();
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
