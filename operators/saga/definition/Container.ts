import type { NodeConfig, WhenContext } from './Step.js';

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

/**
 * A node that runs a saga for each of up to 10,000 items.
 *
 * @typeParam F - The type of `maxFailures`. Leave it out.
 */
export interface EachConfig<
  I = unknown,
  O = object,
  G = unknown,
  CI = unknown,
  F = number,
  C = boolean,
> extends NodeConfig<I, O, C> {
  saga: G;
  /** Gives the children's inputs. It must answer at once, and is asked once. */
  items: (context: WhenContext<I, O>) => readonly CI[];
  /** The most children that are under way, or being undone, at once. Default: 1. */
  maxConcurrent?: number;
  /** How many children may fail. Each is rolled back alone, and leaves `undefined` in the output. Default: 0. */
  maxFailures?: F;
}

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
