import type { AttemptPolicy } from '../../attempt/config.js';
import { isObject, type Rule, rule } from '../../support/check.js';
import type { NodeKind } from '../events/Execution.js';
import type { Outline } from '../events/SagaEvent.js';
import type { ChildConfig, EachConfig, RepeatConfig } from './Container.js';
import type { StandardSchema } from './schema.js';
import type { NodeConfig, StepConfig } from './Step.js';
import type { Due, PollConfig, WaitForConfig } from './Wait.js';

/** What every node has, once it is checked and its defaults are filled in. */
export interface Planned<K extends NodeKind> extends Pick<NodeConfig<unknown, object, unknown>, 'when'> {
  readonly kind: K;
  readonly name: string;
  /** A stage is one node, or one parallel group. This is the position of its first node. */
  readonly stage: number;
  readonly weight: number;
  /** Whether it is an irreversible step, or holds one. */
  readonly irreversible: boolean;
}

export interface PlannedStep
  extends
    Planned<'step'>,
    Pick<StepConfig<unknown, object, unknown, unknown>, 'beforeExecute' | 'execute' | 'onComplete' | 'compensate'> {
  readonly interruptible: boolean;
  readonly policy: AttemptPolicy;
  readonly hookPolicy: AttemptPolicy;
  readonly compensatePolicy: AttemptPolicy;
}

/** A wait's `due` is when it ends by itself: the end of a sleep, or a deadline. */
export interface PlannedSleep extends Planned<'sleep'> {
  readonly due: Due;
}

export interface PlannedPoll extends Planned<'poll'>, Pick<PollConfig, 'check' | 'every'> {
  readonly due: Due;
  readonly policy: AttemptPolicy;
}

export interface PlannedWaitFor extends Planned<'waitFor'>, Pick<WaitForConfig, 'schema' | 'fallback'> {
  readonly due: Due;
}

/** The items of an `each` or `repeat` are children too. They have no `input`, as theirs was given before. */
export interface PlannedChild extends Planned<'child'>, Partial<Pick<ChildConfig, 'input'>> {
  readonly plan: Plan;
}

export interface PlannedEach
  extends Planned<'each'>, Required<Pick<EachConfig, 'items' | 'maxConcurrent' | 'maxFailures'>> {
  readonly plan: Plan;
}

export interface PlannedRepeat extends Planned<'repeat'>, Pick<RepeatConfig, 'next'> {
  readonly plan: Plan;
}

export type PlannedWait = PlannedSleep | PlannedPoll | PlannedWaitFor;
export type PlannedContainer = PlannedChild | PlannedEach | PlannedRepeat;
export type PlannedNode = PlannedStep | PlannedWait | PlannedContainer;

/** A saga as the interpreter reads it. */
export interface Plan {
  readonly name: string;
  readonly version: number;
  readonly schema: StandardSchema | undefined;
  readonly deadline: number;
  /** The names of nodes that were taken out on purpose. */
  readonly removed: readonly string[];
  /** In the order written. */
  readonly nodes: readonly PlannedNode[];
  readonly outline: Outline;
  readonly totalWeight: number;
}

/** The child at `index` of an `each` or `repeat` of `plan`. */
export function itemOf(plan: Plan, index: number | string): PlannedChild {
  return { kind: 'child', name: String(index), stage: 0, weight: 1, irreversible: false, plan };
}

/** Under this key a saga has its plan. */
export const PLAN: unique symbol = Symbol();

export const aSaga: Rule = rule('a saga from defineSaga', (value) => isObject(value) && PLAN in value);

/** The plan of a saga that {@link aSaga} accepts. */
export function planOf(saga: unknown): Plan {
  return (saga as { readonly [PLAN]: Plan })[PLAN];
}
