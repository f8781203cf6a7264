import { context, createTraceState, isSpanContextValid, type SpanContext, SpanKind, trace } from '@opentelemetry/api';
import type { ExecutionEnding, ExecutionTrace, SubmitSpan, TraceOrigin } from '../../operators/attempt/Telemetry.js';
import { attemptSpan } from './attemptSpan.js';
import { endSpan } from './endSpan.js';
import type { Instruments } from './Instruments.js';
import { safely } from './safely.js';

/** A span's context as it is stored. It needs no propagator, and carries no baggage. */
interface Origin {
  readonly traceId: string;
  readonly spanId: string;
  readonly traceFlags: number;
  readonly traceState: string | undefined;
}

/** An execution as it gets a slot. */
interface Admission {
  readonly saga: string;
  readonly id: string;
  readonly origin: TraceOrigin;
  readonly waited: number | undefined;
}

type Occasion = 'submit' | 'tick' | 'claim';

/**
 * Starts the span that an execution's attempts hang from. It ends with the write, since no process need live as long as
 * the execution. Only a `submit` has a caller, whose trace it joins.
 */
export function traceSubmission(
  instruments: Instruments,
  occasion: Occasion,
  saga: string,
  id: string,
): SubmitSpan | undefined {
  return safely(() => {
    const attributes = { 'juggle.saga': saga, 'juggle.execution.id': id };
    const options = { kind: SpanKind.PRODUCER, root: occasion !== 'submit', attributes };
    const span = instruments.tracer.startSpan(`${occasion} ${saga}`, options);
    return {
      origin: toOrigin(span.spanContext()),
      end: (outcome) => void endSpan(span, outcome, instruments.recordExceptions),
    };
  });
}

/** Makes the same span where there is no write to wait for. */
export function beginTrace(instruments: Instruments, occasion: Occasion, saga: string, id: string): TraceOrigin {
  const span = traceSubmission(instruments, occasion, saga, id);
  span?.end({ type: 'fulfilled' });
  return span?.origin;
}

/** Counts an execution's slot, and traces its attempts. */
export function traceExecution(instruments: Instruments, { saga, id, origin, waited }: Admission): ExecutionTrace {
  const dimensions = { 'juggle.saga': saga };
  safely(() => {
    const { active, startDelay } = instruments.metrics.execution;
    active.add(1, dimensions);
    if (waited !== undefined) startDelay.record(Math.max(waited, 0) / 1_000, dimensions);
  });

  // One that was submitted without telemetry gets a trace for each claim.
  let known = origin;
  const parent = (): SpanContext | undefined =>
    toSpanContext((known ??= beginTrace(instruments, 'claim', saga, id)) as Origin | undefined);

  return {
    attempt: (callback, path, number) =>
      attemptSpan(instruments, number, () => {
        const step = path.replaceAll(/\/\d+(?=\/)/g, '/*');
        const submission = parent();
        return {
          name: `${callback} ${saga}/${step}`,
          parent: submission ? trace.setSpanContext(context.active(), submission) : trace.deleteSpan(context.active()),
          attributes: { 'juggle.execution.id': id, 'juggle.path': path },
          duration: instruments.metrics.attemptDuration,
          dimensions: { ...dimensions, 'juggle.step': step, 'juggle.callback': callback },
        };
      }),
    end: () => safely(() => instruments.metrics.execution.active.add(-1, dimensions)),
  };
}

/** Counts an ending. An execution that never started has no duration. */
export function countEnding(instruments: Instruments, saga: string, ending: ExecutionEnding): void {
  safely(() => {
    const { status, startedAt, finishedAt } = ending;
    const { ended, duration } = instruments.metrics.execution;
    const dimensions = { 'juggle.saga': saga, 'juggle.outcome': status };
    ended.add(1, dimensions);
    if (startedAt === undefined || finishedAt === undefined) return;
    duration.record(Math.max(finishedAt - startedAt, 0) / 1_000, dimensions);
  });
}

function toOrigin(made: SpanContext): Origin | undefined {
  const { traceId, spanId, traceFlags, traceState } = made;
  return isSpanContextValid(made) ? { traceId, spanId, traceFlags, traceState: traceState?.serialize() } : undefined;
}

function toSpanContext(origin: Origin | undefined): SpanContext | undefined {
  return origin && { ...origin, traceState: origin.traceState ? createTraceState(origin.traceState) : undefined };
}
