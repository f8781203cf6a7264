import type { Branch, Stack } from '../state/state.js';
import type { PlannedContainer } from './Container.js';
import type { Plan, PlannedNode } from './Plan.js';

/** One branch of an execution, as much as a decision needs to know of it. */
export interface Situation {
  readonly branch: Branch;
  /** The saga whose nodes the branch holds, or for a list, the saga of each item. */
  readonly plan: Plan;
  /** The node whose branch it is. The execution's own saga has none. */
  readonly container: PlannedContainer | undefined;
  /** How many of its nodes are really under way. */
  readonly live: number;
  /** It, or a branch around it, has failed, is cancelled or has a winner. */
  readonly halted: boolean;
  /** Its nodes are to be undone once they have settled. Otherwise that is left to a branch around it. */
  readonly rollsBack: boolean;
  /** The member that has won its race, while the others are rolled back. */
  readonly winner: string | undefined;
  /** The last of its settled nodes that the rollback has taken up. */
  readonly passed: Stack | undefined;
  /** Its input needs no more parsing. */
  readonly parsed: boolean;
  /** Its deadline applies, and has come. */
  readonly overdue: boolean;
}

/** What a branch does next. */
export type Move =
  /** `parse` its input, `ask` a repeat for its next round, fail as `overdue`, or end: `complete`, or `stop` short. */
  | { readonly type: 'wait' | 'parse' | 'ask' | 'overdue' | 'complete' | 'stop' }
  /** Start these nodes together, or skip those whose `when` says so. */
  | { readonly type: 'start'; readonly nodes: readonly PlannedNode[] }
  | { readonly type: 'undo'; readonly node: PlannedNode; readonly entry: Stack };

export const WAIT: Move = { type: 'wait' };
export const COMPLETE: Move = { type: 'complete' };
export const STOP: Move = { type: 'stop' };
