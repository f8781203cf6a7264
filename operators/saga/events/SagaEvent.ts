import type { NodeKind, StuckReason, Tags } from './Execution.js';

/** What every saga event has. */
export interface SagaEventBase<I = unknown> extends Tags {
  readonly saga: string;
  readonly executionId: string;
  readonly input: I;
  /** The scheduler's time. */
  readonly at: number;
  /** A whole number that never falls, and is 100 only in `completed`. */
  readonly percent: number;
}

/** The nodes of a saga, as its events announce them. */
export interface Outline {
  /** Their names, in the order written. */
  readonly steps: readonly string[];
  /** Their kinds, in the same order. Left out if all are plain steps. */
  readonly kinds?: readonly NodeKind[] | undefined;
}

/** The paths of a saga whose outputs by path are `T`. If nothing is known of them, any text may be one. */
export type PathOf<T> = [keyof T] extends [never] ? string : keyof T & string;

/** The event `stepCompleted`, whose `output` narrows by `step`. */
export type StepCompleted<T, Path = PathOf<T>> = Path extends unknown
  ? { readonly type: 'stepCompleted'; readonly step: Path; readonly output: Path extends keyof T ? T[Path] : unknown }
  : never;

/** What sets each type of saga event apart. `step` is a node's path. */
export type SagaEventDetail<O = object, T = object> =
  | ({ readonly type: 'queued'; readonly version: number } & Outline)
  | { readonly type: 'started' }
  /** `kind` is left out for a plain step. */
  | { readonly type: 'stepStarted'; readonly step: PathOf<T>; readonly kind?: NodeKind; readonly irreversible?: true }
  /** A wait has begun. `wakeAt` is the end of a sleep, or a deadline. */
  | { readonly type: 'stepWaiting'; readonly step: PathOf<T>; readonly wakeAt?: number }
  /**
   * A container now has `count` children, each with these nodes. A `repeat` says so for each round. The nodes of a
   * `race` are its members, and that of a `switch` is the case that it chose.
   */
  | ({
      readonly type: 'stepExpanded';
      readonly step: PathOf<T>;
      readonly count: number;
      readonly maxFailures?: number;
    } & Outline)
  | { readonly type: 'stepProgress'; readonly step: PathOf<T>; readonly fraction: number }
  /** An attempt failed with `error`, and number `attempt` follows once its delay is over: at `wakeAt`, if that is known. */
  | {
      readonly type: 'stepRetrying';
      readonly step: PathOf<T>;
      readonly attempt: number;
      readonly error: unknown;
      readonly wakeAt?: number;
    }
  | { readonly type: 'stepSkipped'; readonly step: PathOf<T> }
  | StepCompleted<T>
  | {
      readonly type: 'stepFailed';
      readonly step: PathOf<T>;
      readonly error: unknown;
      readonly attempts: number;
      readonly abandoned?: true;
    }
  /** `runSaga` did not take a signal for the path `step`. Nothing has changed. */
  | { readonly type: 'signalRefused'; readonly step: string; readonly error: unknown }
  /** `runSaga` did not take this `input`, because `executionId` is in use. The execution that has the id goes on. */
  | { readonly type: 'inputRefused'; readonly error: unknown }
  | { readonly type: 'cancelRequested' }
  | { readonly type: 'compensationStarted'; readonly step: PathOf<T> }
  /** As `stepRetrying`, for an attempt of `compensate`. */
  | {
      readonly type: 'compensationRetrying';
      readonly step: PathOf<T>;
      readonly attempt: number;
      readonly error: unknown;
      readonly wakeAt?: number;
    }
  | { readonly type: 'compensationCompleted'; readonly step: PathOf<T>; readonly attempts: number }
  | {
      readonly type: 'compensationFailed';
      readonly step: PathOf<T>;
      readonly error: unknown;
      readonly attempts: number;
      readonly abandoned?: true;
    }
  | { readonly type: 'completed'; readonly outputs: O }
  | { readonly type: 'failed'; readonly error: unknown }
  | { readonly type: 'cancelled' }
  | { readonly type: 'stuck'; readonly error: AggregateError; readonly reason: StuckReason };

/**
 * What an execution reports, from `queued` to exactly one of `completed`, `failed`, `cancelled` and `stuck`.
 * A later release may add a type.
 *
 * @typeParam T - The outputs of the saga's nodes, by path. They type `step`, and the `output` of a `stepCompleted`.
 */
export type SagaEvent<I = unknown, O = object, T = object> = SagaEventBase<I> & SagaEventDetail<O, T>;

/**
 * What a log must hold for an execution to resume, and subscribers are not told.
 * `branch` is the path of a container, and is left out for the execution's own saga.
 */
export type PrivateFact =
  /** The delay of a retry is over. */
  | { readonly type: 'retryStarted'; readonly step: string }
  /** `execute` returned, but that did not complete the step. A `lost` output could not be stored. */
  | { readonly type: 'stepReturned'; readonly step: string; readonly output?: unknown; readonly lost?: true }
  /** A child's input: as its parent gave it, and again once its schema has `parsed` it. */
  | { readonly type: 'inputGiven'; readonly branch: string; readonly given: unknown; readonly parsed?: true }
  | { readonly type: 'deadlineSet'; readonly branch?: string | undefined; readonly deadlineAt: number }
  /** A branch fails, though none of its nodes has: by its deadline, its schema or its `next`. */
  | { readonly type: 'branchFailed'; readonly branch?: string | undefined; readonly error: unknown }
  /** The definition has changed in nodes that the execution had not reached. */
  | ({ readonly type: 'replanned'; readonly branch?: string | undefined } & Outline)
  /** A stuck execution is to go on. */
  | { readonly type: 'resumed' }
  /** A stuck execution is given up. */
  | { readonly type: 'discarded'; readonly note?: string | undefined };

/** Something that happened to an execution. */
export type Fact = (SagaEventDetail | PrivateFact) & {
  /** On a stored `stepStarted`: the step had a compensation. */
  readonly undoable?: true;
  /** On a `stepFailed` or `branchFailed`: if this failure stops the execution, nothing is to be undone. */
  readonly hold?: true;
};

/** One entry of an execution's log. */
export type SagaRecord = Fact & Pick<SagaEventBase, 'at' | 'percent'>;

const PRIVATE_TYPES: ReadonlySet<Fact['type']> = new Set<PrivateFact['type']>([
  'retryStarted',
  'stepReturned',
  'inputGiven',
  'deadlineSet',
  'branchFailed',
  'replanned',
  'resumed',
  'discarded',
]);

/** Whether subscribers are told of `record`. */
export function isEvent(record: SagaRecord & SagaEventBase): record is SagaEvent {
  return !PRIVATE_TYPES.has(record.type);
}
