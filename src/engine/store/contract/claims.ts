import type { StoredExecution } from './executions.js';

/** From this many takeovers on, an execution is suspected of crashing its workers. */
export const SUSPECT_TAKEOVERS = 2;

/** A saga as one worker has it. */
export interface Definition {
  readonly name: string;
  readonly version: number;
  /** Short, opaque text. An execution whose `declinedBy` has it is passed over, which may cost the claim a little. */
  readonly shape: string;
}

/** What a worker asks for. */
export interface ClaimRequest {
  /** Names the worker, so that taking back its own expired lease is no takeover. */
  readonly worker: string;
  /** Only executions of these definitions are claimed. No two have the same name and version. */
  readonly sagas: readonly Definition[];
  /** The most to claim: a positive safe integer. */
  readonly limit: number;
  /** The span for which each claim lasts. */
  readonly lease: number;
  /** Ids that the worker must not get, such as those that it still runs. */
  readonly except: readonly string[];
  /** The most claims that may be suspects: those whose `takeovers` would be at least {@link SUSPECT_TAKEOVERS}. */
  readonly suspects: 0 | 1;
  /**
   * An execution whose `size` is above this comes with no records and no signals, and costs no more than a small one.
   * Its worker reads what is new to it. Any other comes whole.
   */
  readonly maxSize: number;
}

/** An execution that a worker now holds. */
export interface Claim extends StoredExecution {
  /**
   * How often a worker took over another's expired lease since they were last reset, this claim included. A store that
   * knows of a worker that it left without crashing may free its leases.
   */
  readonly takeovers: number;
}

export interface ClaimAnswer {
  /** In the order in which they should run. */
  readonly claims: readonly Claim[];
  /**
   * The span, above 0, until the next parked or delayed execution of these definitions comes due. It is `undefined` if
   * none will, and whenever `limit` were claimed. It may be sooner on account of one that could not be claimed then.
   */
  readonly wakeIn: number | undefined;
}

/** Names one claim. */
export interface Lease {
  readonly id: string;
  readonly epoch: number;
  /** Makes a renewal reset `takeovers`: the worker has held the claim for long enough to clear it of suspicion. */
  readonly healthy?: boolean | undefined;
}
