/**
 * Where an execution stands. All but the first three are endings, and `discarded` comes from the engine alone.
 * One that waits is still `running` or `compensating`. A later release may add a status.
 */
export type ExecutionStatus =
  'pending' | 'running' | 'compensating' | 'completed' | 'failed' | 'cancelled' | 'stuck' | 'discarded';

/** What a node of a saga is: a step, one of three waits, or one of five containers. A later release may add a kind. */
export type NodeKind = 'step' | 'sleep' | 'poll' | 'waitFor' | 'child' | 'each' | 'repeat' | 'race' | 'switch';

/** Where a step stands. A later release may add a status. */
export type StepStatus =
  | 'pending'
  | 'skipped'
  | 'running'
  | 'waiting'
  | 'completed'
  | 'failed'
  | 'compensating'
  | 'compensated'
  | 'compensationFailed';

/** Why an execution needs a person. The last five come from the engine alone. A later release may add a reason. */
export type StuckReason =
  | 'abandoned'
  | 'compensationFailed'
  | 'irreversible'
  | 'held'
  | 'definitionChanged'
  | 'unreadable'
  | 'crashLoop'
  | 'unwritable';

/** What an execution was filed under when it was submitted to the engine. `runSaga` sets none of these. */
export interface Tags {
  readonly owner?: string | undefined;
  readonly partition?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

/** One node of an {@link Execution}. Times are in milliseconds on the scheduler's clock. */
export interface ExecutionStep {
  /** An item of an `each` or `repeat` is named by its index. */
  readonly name: string;
  /** Its name, after those of the containers around it: `replicas/2/create`. */
  readonly path: string;
  /** An item of an `each` or `repeat` is a `child`. */
  readonly kind: NodeKind;
  readonly status: StepStatus;
  /** The attempts of `execute` so far, counting one that waits for its retry delay. */
  readonly attempts: number;
  readonly startedAt?: number;
  readonly finishedAt?: number;
  /** Why the step failed, or why it is being retried. */
  readonly error?: unknown;
  /** What it last gave to `progress`, from 0 to 1. */
  readonly fraction?: number;
  /** The attempts of `compensate` so far, counting one that waits for its retry delay. */
  readonly compensationAttempts?: number;
  readonly compensationStartedAt?: number;
  readonly compensationFinishedAt?: number;
  /** Why the compensation failed, or why it is being retried. */
  readonly compensationError?: unknown;
  /** When its sleep ends, its wait's deadline falls, or its next retry is due. */
  readonly wakeAt?: number;
  /** Set once it has started as an irreversible step. */
  readonly irreversible?: true;
  /** The name of the member that gave a `race` or `switch` its output. The other members of a race have lost. */
  readonly winner?: string;
  /**
   * Once it has started: the steps of a `child`, the items of an `each` or `repeat`, the members of a `race`, or the
   * one case that a `switch` chose.
   */
  readonly children?: readonly ExecutionStep[];
}

/** An immutable snapshot of one run of a saga. Times are in milliseconds on the scheduler's clock. */
export interface Execution<I = unknown, O = object> extends Tags {
  readonly id: string;
  readonly saga: string;
  readonly version: number;
  readonly input: I;
  /** The outputs of the steps that completed, by name. */
  readonly outputs: Partial<O>;
  /** A whole number that never falls, and is 100 only once the execution has completed. */
  readonly percent: number;
  readonly status: ExecutionStatus;
  /** The failure that stopped the execution; when it is `stuck`, an `AggregateError` of all that went wrong. */
  readonly error?: unknown;
  /** Why it is `stuck`. */
  readonly reason?: StuckReason;
  readonly cancelRequested: boolean;
  readonly createdAt: number;
  readonly startedAt?: number;
  readonly finishedAt?: number;
  /** From its start to its end, or to the moment of this snapshot; 0 until it starts. */
  readonly elapsed: number;
  /** The earliest `wakeAt` of its nodes. */
  readonly wakeAt?: number;
  /** The kind of the node that has that `wakeAt`: a deadline for a `poll` or `waitFor`, and a retry for a `step`. */
  readonly wakeKind?: NodeKind;
  /** The paths of the `waitFor`s that are open, if any are. */
  readonly waitingFor?: readonly string[];
  readonly steps: readonly ExecutionStep[];
}

/** Whether `status` is an ending. */
export function hasEnded(status: ExecutionStatus): boolean {
  return status !== 'pending' && status !== 'running' && status !== 'compensating';
}
