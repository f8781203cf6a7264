// Our operators go on after an unsubscribe, to roll back, ack or release. That is their wind-down, and the attempt
// whose callback subscribed to them waits for it. Subscribing and unsubscribing are synchronous, so the two find each
// other through the call stack, whatever operators lie between them.

/** An attempt, as the operators that its callback subscribed to see it. */
export interface Owner {
  /** What {@link subscriptionsSoFar} gave as it began. */
  readonly began: number;
  /** Hears that a wind-down begins. If it will wait for that, it gives what to call at its end. */
  awaitWindDown(): (() => void) | undefined;
}

let current: Owner | undefined;
let subscriptions = 0;

/** How many subscriptions that can wind down have been made. It orders them and the attempts by age. */
export function subscriptionsSoFar(): number {
  return subscriptions;
}

/** The owner whose callback is being called, subscribed to, aborted or unsubscribed from. */
export function currentOwner(): Owner | undefined {
  return current;
}

/** Makes `owner` the current one, and gives the one before, which the caller puts back. */
export function swapOwner(owner: Owner | undefined): Owner | undefined {
  const outer = current;
  current = owner;
  return outer;
}

/**
 * Notes a subscription, and gives what to call when it begins to wind down. That asks both the owner that subscribed
 * and the one that unsubscribes to wait, and gives what to call at the end for each that will.
 */
export function noteSubscription(): () => (() => void)[] {
  const number = ++subscriptions;
  const subscribing = current;
  // An older subscription is none of an owner's, and may be the very operator that waits for that owner.
  return () =>
    [subscribing, current].flatMap((owner) => (owner && owner.began < number && owner.awaitWindDown()) || []);
}
