import type { AttemptConfig } from '../../attempt/config.js';
import type { StandardSchema } from './schema.js';
import type { NodeConfig, StepContext, WhenContext } from './Step.js';

/**
 * A time, as RxJS's `timer` takes it: milliseconds from now, or a moment. It is worked out when its node starts, and
 * no crash or deploy moves it afterwards.
 */
export type Due<I = unknown, O = object> = number | Date | ((context: WhenContext<I, O>) => number | Date);

/** A node that waits for a time. */
export interface SleepConfig<I = unknown, O = object, C = boolean> extends NodeConfig<I, O, C> {
  /** When the saga goes on. */
  due: Due<I, O>;
}

/** A node that asks until something is ready. `timeout` and `retry` apply to one check. */
export interface PollConfig<I = unknown, O = object, W = unknown, C = boolean>
  extends NodeConfig<I, O, C>, AttemptConfig {
  /** Gives `undefined`, `null` or `false` for "not yet". Anything else is the output. */
  check: (context: StepContext<I, O>) => W;
  /** Milliseconds from each "not yet" to the next check. A function is told how long ago the poll started. */
  every: number | ((elapsed: number) => number);
  /**
   * The first check from this time on is the last, and is not retried. A "not yet" then is a `DeadlineError`. A check
   * with no `timeout` gets `abortGrace` from this time, or from its own start if that is later. Default: none.
   */
  deadline?: Due<I, O>;
}

/**
 * A node that waits for one value from outside: a signal.
 *
 * @typeParam V - What a signal carries.
 * @typeParam R - The same, once the schema has parsed it.
 * @typeParam F - What `fallback` gives.
 */
export interface WaitForConfig<
  I = unknown,
  O = object,
  V = unknown,
  R = V,
  F = unknown,
  C = boolean,
> extends NodeConfig<I, O, C> {
  /** Checks and types a signal's value. A signal that it refuses changes nothing. */
  schema?: StandardSchema<V, R>;
  /** With no signal by this time, the node fails with a `DeadlineError`. Default: none. */
  deadline?: Due<I, O>;
  /** Gives the output at the deadline, in place of that error. It must answer at once. */
  fallback?: (context: WhenContext<I, O>) => F;
}
