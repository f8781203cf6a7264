import { isObject, type Rule, rule } from '../../support/check.js';
import type { Outline } from '../events/SagaEvent.js';
import type { PlannedContainer } from './Container.js';
import type { PlannedPoll } from './kinds/poll.js';
import type { PlannedSleep } from './kinds/sleep.js';
import type { PlannedStep } from './kinds/step.js';
import type { PlannedWaitFor } from './kinds/waitFor.js';
import type { StandardSchema } from './schema.js';
import type { OnFailure } from './Step.js';

/** A wait's `due` is when it ends by itself: the end of a sleep, or a deadline. */
export type PlannedWait = PlannedSleep | PlannedPoll | PlannedWaitFor;
export type PlannedNode = PlannedStep | PlannedWait | PlannedContainer;

/** A saga as the interpreter reads it. */
export interface Plan {
  readonly name: string;
  readonly version: number;
  readonly schema: StandardSchema | undefined;
  readonly deadline: number;
  readonly onFailure: OnFailure | undefined;
  readonly keep: number;
  /** The names of nodes that were taken out on purpose. */
  readonly removed: readonly string[];
  /** In the order written. */
  readonly nodes: readonly PlannedNode[];
  readonly outline: Outline;
  readonly totalWeight: number;
}

/** Under this key a saga has its plan. */
export const PLAN: unique symbol = Symbol();

export const aSaga: Rule = rule('a saga from defineSaga', (value) => isObject(value) && PLAN in value);

/** The plan of a saga that {@link aSaga} accepts. */
export function planOf(saga: unknown): Plan {
  return (saga as { readonly [PLAN]: Plan })[PLAN];
}
