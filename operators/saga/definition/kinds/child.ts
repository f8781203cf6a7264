import { aFunction } from '../../../support/check.js';
import { containing, type PlannedContainer } from '../Container.js';
import { COMPLETE, type Move, type Situation, WAIT } from '../Move.js';
import { aSaga, type Plan, planOf } from '../Plan.js';
import { planned, type Site } from '../Planned.js';
import type { NodeConfig, WhenContext } from '../Step.js';

/**
 * A node that runs another saga, as part of this one's execution and of its rollback.
 *
 * @typeParam G - The child saga.
 * @typeParam CI - Its input.
 */
export interface ChildConfig<I = unknown, O = object, G = unknown, CI = unknown, C = boolean> extends NodeConfig<
  I,
  O,
  C
> {
  saga: G;
  /** Gives the child's input. It must answer at once, and is asked once. */
  input: (context: WhenContext<I, O>) => CI;
}

export function planChild(site: Site<'child'>, config: ChildConfig): PlannedContainer {
  const node = planned(site, config, { saga: aSaga, input: aFunction });
  const { saga, input } = config;
  return {
    ...node,
    ...containing('nodes', planOf(saga)),
    expand: (ask) => ({ inputs: [ask('input', input)] }),
    next: nextOfSaga,
  };
}

/** The item at `index` of an `each` or `repeat` of `plan`. It is a child whose input was given before it starts. */
export function itemOf(plan: Plan, index: number | string): PlannedContainer {
  const name = String(index);
  return { kind: 'child', name, stage: 0, weight: 1, irreversible: false, contains: 'nodes', plan, next: nextOfSaga };
}

/** A saga or child has its input parsed, and then runs its stages in turn. */
export function nextOfSaga({ branch, plan, live, parsed }: Situation): Move {
  if (live > 0) return WAIT;
  if (plan.schema && !parsed) return { type: 'parse' };

  // Stages finish in order, so the count of finished nodes points into the first stage that has not.
  const stage = plan.nodes[branch.finished]?.stage;
  if (stage === undefined) return COMPLETE;
  let end = stage + 1;
  while (plan.nodes[end]?.stage === stage) end++;
  const members = plan.nodes.slice(stage, end);
  const isPending = (_: unknown, nth: number): boolean =>
    (branch.nodes.at(stage + nth)?.status ?? 'pending') === 'pending';
  return { type: 'start', nodes: members.length === 1 ? members : members.filter(isPending) };
}
