import type { Rule } from '../../support/check.js';
import type { Move, Situation } from './Move.js';
import type { Plan, PlannedNode } from './Plan.js';
import type { Planned } from './Planned.js';
import type { WhenContext } from './Step.js';

/** Calls the node's callback `option`, which must answer at once, and as `expected` says. It may throw. */
export type Ask = <T>(option: string, callback: (context: WhenContext) => T, expected?: Rule) => T;

/** What a container holds when it starts. */
export interface Expansion {
  /** The input of each child. */
  readonly inputs?: readonly unknown[];
  /** The one node of its plan that it is to hold. Default: all. */
  readonly only?: PlannedNode;
}

/** A node with a branch of other nodes in it. This is all that the interpreter knows of a kind of container. */
export interface PlannedContainer extends Planned<'child' | 'each' | 'repeat' | 'race' | 'switch'> {
  /**
   * What its branch has: the `nodes` of `plan`, which is a saga of its own; `items`, each of which is a child that
   * runs `plan`; or the nodes of `plan` as `members`, which see the saga around it.
   */
  readonly contains: 'nodes' | 'items' | 'members';
  readonly plan: Plan;
  /** How many of its items are undone at once. Default: 1. */
  readonly maxConcurrent?: number;
  /** How many of its items may fail, each to be rolled back alone. Default: 0. */
  readonly maxFailures?: number;
  /** Is asked once, as it starts. An item has none. */
  readonly expand?: (ask: Ask) => Expansion;
  /** If its items are not known in advance, this gives the input of item `index`, or `undefined` at the end. */
  readonly nextInput?: (ask: Ask, index: number, previous: object | undefined) => unknown;
  /** The next move of its branch, while nothing has stopped that. */
  readonly next: (situation: Situation) => Move;
}

/** What follows for a container from the plan in it. */
export function containing(
  contains: PlannedContainer['contains'],
  plan: Plan,
): Pick<PlannedContainer, 'contains' | 'plan' | 'irreversible'> {
  return { contains, plan, irreversible: plan.nodes.some(({ irreversible }) => irreversible) };
}
