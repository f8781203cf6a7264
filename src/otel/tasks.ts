import { type Attributes, context } from '@opentelemetry/api';
import type { TaskTrace, TraceTask } from '../../operators/attempt/Telemetry.js';
import { attemptSpan, type SpanPlan } from './attemptSpan.js';
import { OUTCOMES } from './endSpan.js';
import type { Instruments } from './Instruments.js';
import { safely } from './safely.js';

/** Traces the tasks of a processor that is called `name`. */
export function traceTasks(instruments: Instruments, name: string): TraceTask<unknown> {
  const dimensions = { 'juggle.processor': name };
  return (_task, waited) =>
    traceTask(instruments, dimensions, waited, () => ({
      name: `process ${name}`,
      parent: context.active(),
      duration: instruments.metrics.attemptDuration,
      dimensions,
    }));
}

/** Counts a task's slot, and traces its attempts. */
export function traceTask(
  instruments: Instruments,
  dimensions: Attributes,
  waited: number,
  plan: () => SpanPlan,
): TaskTrace {
  const startedAt = performance.now();
  safely(() => {
    const { active, startDelay } = instruments.metrics.task;
    active.add(1, dimensions);
    startDelay.record(waited / 1_000, dimensions);
  });

  return {
    attempt: (number) => attemptSpan(instruments, number, plan),
    end: ({ type }) =>
      safely(() => {
        const { active, ended, duration } = instruments.metrics.task;
        const withOutcome = { ...dimensions, 'juggle.outcome': OUTCOMES[type] };
        active.add(-1, dimensions);
        ended.add(1, withOutcome);
        duration.record((performance.now() - startedAt) / 1_000, withOutcome);
      }),
  };
}
