import { merge, NEVER, type SchedulerLike, Subject, type Subscription, takeUntil } from 'rxjs';
import type { EngineConfig } from '../../engine/contract/Engine.js';
import { createEngine } from '../../engine/createEngine.js';
import type { Lease, Store, StoreChange } from '../../engine/store/Store.js';

/** A worker as if in a process of its own, which can be closed or killed. */
export class TestWorker {
  readonly #store: Store;
  readonly #parks: Subject<StoreChange>;
  readonly #close = new Subject<void>();
  readonly #death = new Subject<void>();
  readonly #subscription: Subscription;
  /** Its latest claim of each execution. */
  readonly #leases = new Map<string, Lease>();
  #closing = false;
  #dead = false;

  /** @param parks Tells all workers of what one parks as it closes, which they would otherwise find by polling. */
  constructor(
    config: EngineConfig & { readonly scheduler: SchedulerLike },
    parks: Subject<StoreChange>,
    onError: (error: unknown) => void,
  ) {
    this.#parks = parks;
    this.#store = config.store;
    const engine = createEngine({ ...config, store: this.#connect(config.store) });
    this.#subscription = engine.work({ maxConcurrent: Infinity, close: this.#close }).subscribe({ error: onError });
  }

  /** Lets running attempts finish, and hands their executions back. */
  close(): void {
    this.#closing = true;
    this.#close.next();
  }

  /** Nothing that it does from now on reaches the store. Its leases run out at once, so that no test waits for that. */
  async kill(): Promise<void> {
    this.#dead = true;
    this.#death.next();
    this.#subscription.unsubscribe();
    await this.#store.moveLeases([...this.#leases.values()], 0);
  }

  #connect({ changes = NEVER, defaultLease, ...operations }: Store): Store {
    const claim: Store['claim'] = async (request) => {
      const answer = await operations.claim(request);
      for (const { id, epoch } of answer.claims) this.#leases.set(id, { id, epoch });
      return answer;
    };
    const write: Store['write'] = async (writes) => {
      const answers = await operations.write(writes);
      if (this.#closing && writes.some(({ type }) => type === 'park')) this.#parks.next({ type: 'claimable' });
      return answers;
    };
    const mortal = Object.entries({ ...operations, claim, write }).map(([name, operation]) => [
      name,
      (...args: never[]) =>
        this.#dead ? new Promise(() => {}) : (operation as (...args: never[]) => unknown)(...args),
    ]);
    return {
      ...(Object.fromEntries(mortal) as Store),
      defaultLease,
      changes: merge(changes, this.#parks).pipe(takeUntil(this.#death)),
    };
  }
}
