import type { Result } from '../../attempt/work.js';
import type { ChildConfig } from './kinds/child.js';
import type { EachConfig } from './kinds/each.js';
import type { RepeatConfig } from './kinds/repeat.js';
import type { StandardSchema } from './schema.js';
import type { StepConfig } from './kinds/step.js';
import type { PollConfig } from './kinds/poll.js';
import type { SleepConfig } from './kinds/sleep.js';
import type { WaitForConfig } from './kinds/waitFor.js';

/**
 * A saga, as `runSaga` and the engine take it. Make one with {@link defineSaga}.
 *
 * @typeParam I - What it is given.
 * @typeParam O - Its steps' outputs, by name.
 * @typeParam N - Its name.
 * @typeParam P - What its steps are given: `I`, once its schema has parsed it.
 * @typeParam S - The values of its signals, by path.
 */
export interface Saga<I = unknown, O = object, N extends string = string, P = unknown, S = object> {
  readonly name: N;
  readonly version: number;
  /** Carries the types, and is never set. */
  readonly '~types'?: { readonly input: I; readonly outputs: O; readonly parsed: P; readonly signals?: S };
}

/** The output of node `K`, which may be missing if the node has a `when`. */
export type StepOutput<K extends string, W, C> = [C] extends [never]
  ? { [Name in K]: Result<W> }
  : { [Name in K]?: Result<W> };

/** The signals `S` of a child, as the saga around it knows them. */
export type SignalsUnder<Prefix extends string, S> = { [Path in keyof S & string as `${Prefix}/${Path}`]: S[Path] };

/** Each signal that fits the values by path `S`. If nothing is known of them, any does. */
export type Signal<S = object> = [keyof S] extends [never]
  ? { readonly path: string; readonly value: unknown }
  : { [Path in keyof S]: { readonly path: Path; readonly value: S[Path] } }[keyof S];

/** `O` as one object type. Outputs are intersected step by step and flattened once, which scales to long sagas. */
export type Outputs<O> = { [K in keyof O]: O[K] } & {};

/**
 * A saga to which nodes can be added. Each call gives a new saga, and leaves this one as it is.
 * A node's name must be new, and hold no `/`.
 */
export interface SagaBuilder<I, O, N extends string, P, S = object> extends Saga<I, O, N, P, S> {
  /** Adds a step. */
  readonly step: <K extends string, W, R = Result<W>, C extends boolean | undefined = never>(
    name: K,
    step: StepConfig<P, O, W, R, C>,
  ) => SagaBuilder<I, O & StepOutput<K, W, C>, N, P, S>;
  /** Adds a wait for a time. */
  readonly sleep: <K extends string, C extends boolean | undefined = never>(
    name: K,
    config: SleepConfig<P, O, C>,
  ) => SagaBuilder<I, O & StepOutput<K, undefined, C>, N, P, S>;
  /** Adds a wait for `check` to give something, which is its output. */
  readonly poll: <K extends string, W, C extends boolean | undefined = never>(
    name: K,
    config: PollConfig<P, O, W, C>,
  ) => SagaBuilder<I, O & StepOutput<K, Exclude<Result<W>, undefined | null | false | void>, C>, N, P, S>;
  /** Adds a wait for a signal, whose value is its output. */
  readonly waitFor: <K extends string, V = unknown, R = V, F = never, C extends boolean | undefined = never>(
    name: K,
    config?: WaitForConfig<P, O, V, R, F, C>,
  ) => SagaBuilder<I, O & StepOutput<K, R | F, C>, N, P, S & { [Path in K]: V }>;
  /** Adds another saga. Its outputs are this node's output. */
  readonly child: <K extends string, CI, CO, CS, C extends boolean | undefined = never>(
    name: K,
    config: ChildConfig<P, O, Saga<CI, CO, string, unknown, CS>, NoInfer<CI>, C>,
  ) => SagaBuilder<I, O & StepOutput<K, Outputs<CO>, C>, N, P, S & SignalsUnder<K, CS>>;
  /** Adds a child for each item. The output is theirs, in item order. */
  readonly each: <K extends string, CI, CO, CS, F extends number = 0, C extends boolean | undefined = never>(
    name: K,
    config: EachConfig<P, O, Saga<CI, CO, string, unknown, CS>, NoInfer<CI>, F, C>,
  ) => SagaBuilder<
    I,
    O & StepOutput<K, (Outputs<CO> | ([F] extends [0] ? never : undefined))[], C>,
    N,
    P,
    S & SignalsUnder<`${K}/${number}`, CS>
  >;
  /** Adds one child after another, for as long as `next` gives an input. The output is theirs, in order. */
  readonly repeat: <K extends string, CI, CO, CS, C extends boolean | undefined = never>(
    name: K,
    config: RepeatConfig<P, O, Saga<CI, CO, string, unknown, CS>, NoInfer<CI>, NoInfer<Outputs<CO>>, C>,
  ) => SagaBuilder<I, O & StepOutput<K, Outputs<CO>[], C>, N, P, S & SignalsUnder<`${K}/${number}`, CS>>;
  /** Adds nodes that start together. The saga goes on when all have completed. */
  readonly parallel: <G, GS = object>(
    members: (group: GroupBuilder<P, O, unknown>) => GroupBuilder<P, O, G, GS>,
  ) => SagaBuilder<I, O & G, N, P, S & GS>;
}

/** The members of a parallel group so far, whose outputs are `G` and whose signals are `S`. */
export interface GroupBuilder<P, O, G, S = object> {
  /** Adds a step, which cannot be `irreversible`. */
  readonly step: <K extends string, W, R = Result<W>, C extends boolean | undefined = never>(
    name: K,
    step: StepConfig<P, O, W, R, C>,
  ) => GroupBuilder<P, O, G & StepOutput<K, W, C>, S>;
  /** Adds a wait for a time. */
  readonly sleep: <K extends string, C extends boolean | undefined = never>(
    name: K,
    config: SleepConfig<P, O, C>,
  ) => GroupBuilder<P, O, G & StepOutput<K, undefined, C>, S>;
  /** Adds a wait for `check` to give something, which is its output. */
  readonly poll: <K extends string, W, C extends boolean | undefined = never>(
    name: K,
    config: PollConfig<P, O, W, C>,
  ) => GroupBuilder<P, O, G & StepOutput<K, Exclude<Result<W>, undefined | null | false | void>, C>, S>;
  /** Adds a wait for a signal, whose value is its output. */
  readonly waitFor: <K extends string, V = unknown, R = V, F = never, C extends boolean | undefined = never>(
    name: K,
    config?: WaitForConfig<P, O, V, R, F, C>,
  ) => GroupBuilder<P, O, G & StepOutput<K, R | F, C>, S & { [Path in K]: V }>;
  /** Adds another saga. Its outputs are this node's output. */
  readonly child: <K extends string, CI, CO, CS, C extends boolean | undefined = never>(
    name: K,
    config: ChildConfig<P, O, Saga<CI, CO, string, unknown, CS>, NoInfer<CI>, C>,
  ) => GroupBuilder<P, O, G & StepOutput<K, Outputs<CO>, C>, S & SignalsUnder<K, CS>>;
  /** Adds a child for each item. The output is theirs, in item order. */
  readonly each: <K extends string, CI, CO, CS, F extends number = 0, C extends boolean | undefined = never>(
    name: K,
    config: EachConfig<P, O, Saga<CI, CO, string, unknown, CS>, NoInfer<CI>, F, C>,
  ) => GroupBuilder<
    P,
    O,
    G & StepOutput<K, (Outputs<CO> | ([F] extends [0] ? never : undefined))[], C>,
    S & SignalsUnder<`${K}/${number}`, CS>
  >;
  /** Adds one child after another, for as long as `next` gives an input. The output is theirs, in order. */
  readonly repeat: <K extends string, CI, CO, CS, C extends boolean | undefined = never>(
    name: K,
    config: RepeatConfig<P, O, Saga<CI, CO, string, unknown, CS>, NoInfer<CI>, NoInfer<Outputs<CO>>, C>,
  ) => GroupBuilder<P, O, G & StepOutput<K, Outputs<CO>[], C>, S & SignalsUnder<`${K}/${number}`, CS>>;
  /** Carries the type, and is never set. */
  readonly '~outputs'?: G;
  /** Carries the type, and is never set. */
  readonly '~signals'?: S;
}

/** A saga with no steps yet, whose input can still be declared. */
export interface NewSaga<N extends string> extends SagaBuilder<unknown, object, N, unknown> {
  /** Declares the input by a type, or by a schema that checks each input before any step starts. */
  readonly input: <I, P = I>(schema?: StandardSchema<I, P>) => SagaBuilder<I, object, N, P>;
}
