import { isObject, optional, type Rule, rule } from '../support/check.js';

declare const opaque: unique symbol;

/** Turns work into spans and metrics. `openTelemetry()` from `rxjs-juggle/otel` makes one. */
export interface Telemetry {
  /** @internal */
  readonly [opaque]: true;
}

/** What a {@link Telemetry} really is. No hook throws, nor does anything that a hook gives. */
export interface Hooks {
  /** @param operator The one that the user called. */
  readonly tasks: (operator: string) => TraceTask<unknown>;
  readonly messages: <M extends { readonly id: string }>(messaging: Messaging<M> | undefined) => TraceTask<M>;
  /** Hears that `count` messages are about to be sent. */
  readonly sending: (messaging: Messaging<never>, count: number) => SendSpan | undefined;
  /** Begins the trace of an execution that is about to be stored. A `submit` joins its caller's trace. */
  readonly submitting: (occasion: 'submit' | 'tick', saga: string, id: string) => SubmitSpan | undefined;
  /** The same for an execution that is not stored. */
  readonly submitted: (saga: string, id: string) => TraceOrigin;
  /** Hears that an execution has got a slot, `waited` ms after it came due, if that is known. */
  readonly admitted: (saga: string, id: string, origin: TraceOrigin, waited: number | undefined) => ExecutionTrace;
  readonly ended: (saga: string, ending: ExecutionEnding) => void;
}

/** Names the span that submitted an execution. It survives JSON. */
export type TraceOrigin = object | undefined;

/** Follows the write that creates an execution. One that is never ended is never exported. */
export interface SubmitSpan {
  readonly origin: TraceOrigin;
  readonly end: (outcome: Ending) => void;
}

/** Follows one call of a queue's `send`. */
export interface SendSpan {
  /** What each message carries, so that its consumer continues the trace. */
  readonly headers: MessageHeaders;
  readonly end: (outcome: Ending) => void;
}

/** Names and values, such as `traceparent`. */
export type MessageHeaders = readonly (readonly [name: string, value: string])[];

/** Follows an execution for as long as it holds its slot. */
export interface ExecutionTrace {
  /** @param callback The name of the user's function, such as `execute`. */
  readonly attempt: (callback: string, path: string, number: number) => AttemptSpan;
  readonly end: () => void;
}

/** As much of an ended execution as telemetry reads. */
export interface ExecutionEnding {
  readonly status: string;
  readonly startedAt?: number | undefined;
  readonly finishedAt?: number | undefined;
}

/** How a queue appears in spans and metrics. */
export interface Messaging<M> {
  /** OpenTelemetry's `messaging.system.name`, such as `aws.sqs`. */
  readonly system: string;
  /** The queue's name. */
  readonly destination: string;
  /** Reads a header such as `traceparent`, by which a message continues its sender's trace. */
  readonly header?: (message: M, name: string) => string | undefined;
}

/** Hears that a task has got a slot, `waited` ms after it was pulled. */
export type TraceTask<T> = (task: T, waited: number) => TaskTrace;

/** Follows a task for as long as it holds its slot. */
export interface TaskTrace {
  readonly attempt: (number: number) => AttemptSpan;
  readonly end: (outcome: Ending) => void;
}

/** Follows one attempt. */
export interface AttemptSpan {
  /** Calls the user's code, and gives its work. The span is active in that work, and not in what hears of its end. */
  readonly around: (call: () => unknown) => unknown;
  readonly end: (outcome: Ending) => void;
}

/** As much of an outcome as telemetry reads. */
export interface Ending {
  readonly type: 'fulfilled' | 'failed' | 'stopped' | 'aborted' | 'abandoned';
  readonly error?: unknown;
}

/** Accepts a {@link Telemetry}, or none. */
export const anyTelemetry: Rule = optional(
  rule('the result of openTelemetry()', (value) => isObject(value) && 'tasks' in value),
);

/** Looks inside. */
export function hooksOf(telemetry: Telemetry | undefined): Hooks | undefined {
  return telemetry as Hooks | undefined;
}
