// Our operators go on after an unsubscribe, to roll back, ack or release. That is their wind-down, and its parent, the
// attempt whose callback subscribed to them, waits for it. Subscribing and unsubscribing are synchronous, so the two
// find each other through the call stack, whatever operators lie between them.
//
// The stack shows no parent if the callback subscribed after an `await` or a timer, and then left by an operator of its
// own, such as `timeout`. That wind-down is a stray: it may belong to any attempt that is older than its subscription.

/** An attempt, as a wind-down sees it. */
export interface Parent {
  /** What {@link subscriptionsSoFar} gave as it began. */
  readonly began: number;
  /** Is asked to wait for a wind-down. If it will, it gives what to call at the end. */
  awaitWindDown(isStray: boolean): Listener | undefined;
}

/** Hears that a wind-down has ended, and whether it has abandoned work that still goes on. */
export type Listener = (abandoned: boolean) => void;

let subscriptions = 0;
let current: Parent | undefined;
const beginning: WindDown[] = [];
const strays = /* @__PURE__ */ new Set<WindDown>();

/** The wind-down of one subscription. Make it when subscribing. */
export class WindDown {
  /** Set by an attempt that it aborted, if that did not stop in time. */
  abandoned = false;

  readonly #number = ++subscriptions;
  readonly #subscribedBy = current;
  readonly #listeners: Listener[] = [];

  /** Has `parent` wait for the strays that may be its own. */
  static awaitStrays(parent: Parent): void {
    for (const stray of strays) stray.#ask(parent, true);
  }

  /** Begins, because the subscriber has left. `abort` stops the work, and is told whether a parent waits for that. */
  begin(abort: (hasParent: boolean) => void): void {
    for (const parent of [this.#subscribedBy, current]) this.#ask(parent, false);
    const hasParent = this.#listeners.length > 0;
    if (!hasParent) strays.add(this);
    beginning.push(this);
    try {
      abort(hasParent);
    } finally {
      beginning.pop();
    }
  }

  end(): void {
    strays.delete(this);
    for (const listener of this.#listeners.splice(0)) listener(this.abandoned);
  }

  #ask(parent: Parent | undefined, isStray: boolean): void {
    // A subscription that is older than an attempt is not its child, and may be the very operator that runs it.
    const listener = parent && parent.began < this.#number && parent.awaitWindDown(isStray);
    if (listener) this.#listeners.push(listener);
  }
}

/** How many subscriptions that can wind down have been made. It orders them and the attempts by age. */
export function subscriptionsSoFar(): number {
  return subscriptions;
}

/** The wind-down that is aborting its work in this very call. */
export function beginningWindDown(): WindDown | undefined {
  return beginning.at(-1);
}

/** The attempt whose callback is being called, subscribed to, aborted or unsubscribed from. */
export function currentParent(): Parent | undefined {
  return current;
}

/** Makes `parent` the current one, and gives the one before, which the caller puts back. */
export function swapParent(parent: Parent | undefined): Parent | undefined {
  const outer = current;
  current = parent;
  return outer;
}
