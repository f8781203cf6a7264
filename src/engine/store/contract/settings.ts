/**
 * How many executions of a saga, of all its versions, may be active. One has *started* if it was ever claimed or is
 * not `pending`. It is *active* from then until it ends: also while it is parked or its lease has lapsed, and again
 * once it is resumed. Each limit is an integer from 0 up.
 *
 * A claim passes over an execution that has not started if claiming it would exceed a limit. An ending that makes room
 * hints `claimable`.
 */
export interface StoredLimit {
  readonly saga: string;
  readonly maxActive: number | undefined;
  /** Executions with no owner are not held to this one. */
  readonly maxActivePerOwner: number | undefined;
}

/** What holds a saga back, and how much of it is under way. */
export interface ListedLimit extends StoredLimit {
  readonly paused: boolean;
  /** How many executions of the saga are active. */
  readonly active: number;
}

/** A change to one of a store's settings. It leaves the others as they are. */
export type Setting =
  /** Replaces a saga's limit, counting what is active already, and hints `claimable`. Two `undefined` remove it. */
  | ({ readonly type: 'limit' } & StoredLimit)
  /** Pauses a saga, which hints `paused`, or ends its pause, which hints `claimable`. */
  | { readonly type: 'pause'; readonly saga: string; readonly paused: boolean }
  /** Whether to refuse what is `clear`. A new store does not. */
  | { readonly type: 'sealed'; readonly sealed: boolean }
  /**
   * From now on the endings of this saga, or with `undefined` of all, go to the subscription of this name. One that
   * exists keeps the endings that it has.
   */
  | { readonly type: 'subscribe'; readonly name: string; readonly saga: string | undefined }
  /** Deletes a subscription, if there is one, with its endings. */
  | { readonly type: 'unsubscribe'; readonly name: string };

/** What the workers that share a rate know of its use. They do the arithmetic, and the store only keeps the result. */
export interface StoredRate {
  readonly revision: number;
  /** Opaque text of a few kilobytes at most. */
  readonly state: string | undefined;
}

/** A rate as a swap has left it. */
export interface RateAnswer extends StoredRate {
  readonly swapped: boolean;
  /** The store's clock. */
  readonly now: number;
}
