import { Subject, type Subscription, TimeoutError } from 'rxjs';
import { brand } from '../support/brand.js';
import { describeError } from '../support/check.js';
import { after, steadyNow } from '../support/timers.js';
import { callQueue, inBatches } from './calls.js';
import type { QueueSettings } from './config.js';
import type { Message } from './Queue.js';

/** A message could not be kept hidden, so another consumer may have it by now. */
export class LeaseLostError extends Error {
  static {
    brand(this, 'LeaseLostError');
  }

  override readonly name = 'LeaseLostError';

  /** @param cause Why the last heartbeat failed; a `TimeoutError` if none was answered. */
  constructor(id: string, cause?: unknown) {
    super(`The lease on message ${id} was lost: ${describeError(cause)}`, { cause });
  }
}

interface Lease<M> {
  readonly message: M;
  expiresAt: number;
  /** No heartbeat keeps it beyond this. */
  readonly endsAt: number;
  /** Why the last heartbeat failed, if it did. */
  error: unknown;
  /** A heartbeat is open. */
  renewing: boolean;
  /** Runs when that heartbeat is over. */
  afterHeartbeat: (() => void) | undefined;
}

/** Keeps waiting and running messages hidden. All share one pulse, so that their heartbeats share calls. */
export class MessageLeases<M extends Message> {
  readonly lost = new Subject<{ readonly task: M; readonly error: LeaseLostError }>();
  /** Emits when a heartbeat is over, and all that waited for it has been called. */
  readonly beaten = new Subject<void>();

  readonly #settings: QueueSettings<M>;
  readonly #held = new Map<M, Lease<M>>();
  #pulse: Subscription | undefined;
  #expiry: Subscription | undefined;

  constructor(settings: QueueSettings<M>) {
    this.#settings = settings;
  }

  get size(): number {
    return this.#held.size;
  }

  has(message: M): boolean {
    return this.#held.has(message);
  }

  /** Counts the lease from now: a long poll does not say when, in all its waiting, it took the message. */
  take(messages: readonly M[]): void {
    const { queue, scheduler } = this.#settings;
    const now = steadyNow(scheduler);
    const endsAt = now + (queue.maxLease ?? Infinity);
    const expiresAt = Math.min(now + queue.lease, endsAt);
    for (const message of messages) {
      this.#held.set(message, {
        message,
        expiresAt,
        endsAt,
        error: undefined,
        renewing: false,
        afterHeartbeat: undefined,
      });
    }
    if (!this.#pulse) this.#awaitBeat();
  }

  /** Stops renewing `message`, and calls `then` once no heartbeat is open that could overtake what it sends. */
  end(message: M, then: () => void): void {
    const lease = this.#held.get(message);
    this.#forget(message);
    if (lease?.renewing) lease.afterHeartbeat = then;
    else then();
  }

  #awaitBeat(): void {
    if (this.size === 0) return;
    const { heartbeat, scheduler } = this.#settings;
    this.#pulse = after(heartbeat, scheduler, () => this.#beat());
  }

  #beat(): void {
    this.#awaitBeat();
    this.#expire();
    const due = [...this.#held.values()].filter(({ renewing }) => !renewing);
    // Marked before any call, since a call that is answered at once may end tasks of a later batch.
    for (const lease of due) lease.renewing = true;
    for (const batch of inBatches(due, this.#settings.queue.maxBatch)) this.#renew(batch);
  }

  #renew(leases: readonly Lease<M>[]): void {
    const { queue, scheduler } = this.#settings;
    const sentAt = steadyNow(scheduler);
    const messages = leases.map(({ message }) => message);

    callQueue(this.#settings, messages, queue.lease).subscribe((refused) => {
      const lost: Lease<M>[] = [];
      for (const lease of leases) {
        const refusal = refused.find(({ message }) => message === lease.message);
        lease.renewing = false;
        lease.error = refusal?.error;
        if (!refusal) lease.expiresAt = Math.min(sentAt + queue.lease, lease.endsAt);
        else if (!refusal.retryable) lost.push(lease);
      }
      this.#lose(lost);
      for (const { afterHeartbeat } of leases) afterHeartbeat?.();
      this.beaten.next();
    });
  }

  /** Gives up the leases that have run out, and looks again when the next is due to. */
  #expire(): void {
    const { scheduler } = this.#settings;
    const now = steadyNow(scheduler);
    this.#lose([...this.#held.values()].filter(({ expiresAt }) => expiresAt <= now));

    const next = [...this.#held.values()].reduce((soonest, { expiresAt }) => Math.min(soonest, expiresAt), Infinity);
    this.#expiry?.unsubscribe();
    this.#expiry = after(next - now, scheduler, () => this.#expire());
  }

  #lose(leases: Lease<M>[]): void {
    for (const { message } of leases) this.#forget(message);
    // Last first: failing the head of a group would release the rest, which are no longer ours to release.
    for (const lease of leases.reverse()) {
      this.lost.next({ task: lease.message, error: new LeaseLostError(lease.message.id, this.#whyLost(lease)) });
    }
  }

  #whyLost({ error, expiresAt, endsAt }: Lease<M>): unknown {
    if (error !== undefined) return error;
    if (expiresAt < endsAt) return new TimeoutError();
    return new RangeError(`The queue hides a message for at most ${this.#settings.queue.maxLease} ms`);
  }

  #forget(message: M): void {
    this.#held.delete(message);
    if (this.size > 0) return;
    this.#pulse?.unsubscribe();
    this.#pulse = undefined;
    this.#expiry?.unsubscribe();
  }
}
