import { aFunction } from '../../../support/check.js';
import { containing, type PlannedContainer } from '../Container.js';
import { type Move, type Situation, WAIT } from '../Move.js';
import { aSaga, planOf } from '../Plan.js';
import { planned, type Site } from '../Planned.js';
import type { NodeConfig, WhenContext } from '../Step.js';
import { itemOf } from './child.js';

/** What `next` is told. */
export interface RepeatContext<I = unknown, O = object, CO = object> extends WhenContext<I, O> {
  /** The number of rounds so far. */
  readonly index: number;
  /** The outputs of the last round. */
  readonly previous: CO | undefined;
}

/**
 * A node that runs a saga again and again, for up to 10,000 rounds.
 *
 * @typeParam CO - The child's outputs.
 */
export interface RepeatConfig<
  I = unknown,
  O = object,
  G = unknown,
  CI = unknown,
  CO = object,
  C = boolean,
> extends NodeConfig<I, O, C> {
  saga: G;
  /** Gives the next round's input, or `undefined` or `null` to end. It must answer at once, and is asked once a round. */
  next: (context: RepeatContext<I, O, CO>) => CI | undefined | null;
}

export function planRepeat(site: Site<'repeat'>, config: RepeatConfig): PlannedContainer {
  const node = planned(site, config, { saga: aSaga, next: aFunction });
  const { saga, next } = config;
  return {
    ...node,
    ...containing('items', planOf(saga)),
    expand: () => ({ inputs: [] }),
    nextInput: (ask, index, previous) => ask('next', (context) => next({ ...context, index, previous })) ?? undefined,
    next: nextOfRepeat,
  };
}

/** A `repeat` runs the round that it was given, and then asks for another. */
function nextOfRepeat({ branch, plan, live }: Situation): Move {
  if (live > 0) return WAIT;
  const { finished, setup } = branch;
  return finished < setup.size ? { type: 'start', nodes: [itemOf(plan, finished)] } : { type: 'ask' };
}
