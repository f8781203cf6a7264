import {
  type Counter,
  type Histogram,
  type Meter,
  metrics,
  trace,
  type Tracer,
  type UpDownCounter,
} from '@opentelemetry/api';
import type { OpenTelemetryConfig } from './OpenTelemetryConfig.js';

const SCOPE = 'rxjs-juggle';

/** In seconds: those that the messaging conventions advise. */
const SHORT = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10];
/** The same, and on up to a week. */
const LONG = [...SHORT, 30, 60, 300, 900, 3_600, 21_600, 86_400, 604_800];

/** The metrics of one kind of work that takes a slot. */
export interface WorkMetrics {
  readonly active: UpDownCounter;
  readonly startDelay: Histogram;
  readonly ended: Counter;
  readonly duration: Histogram;
}

/** Every metric. */
export interface Metrics {
  readonly task: WorkMetrics;
  readonly execution: WorkMetrics;
  readonly attemptDuration: Histogram;
  readonly processDuration: Histogram;
  readonly consumedMessages: Counter;
}

/** The tracer and the metrics. They are made at first use, since a meter from before the SDK started records nothing. */
export class Instruments {
  readonly recordExceptions: boolean;
  readonly #config: OpenTelemetryConfig;
  #tracer: Tracer | undefined;
  #metrics: Metrics | undefined;

  constructor(config: OpenTelemetryConfig) {
    this.recordExceptions = config.recordExceptions ?? false;
    this.#config = config;
  }

  get tracer(): Tracer {
    return (this.#tracer ??= (this.#config.tracerProvider ?? trace).getTracer(SCOPE));
  }

  get metrics(): Metrics {
    return (this.#metrics ??= createMetrics((this.#config.meterProvider ?? metrics).getMeter(SCOPE)));
  }
}

function createMetrics(meter: Meter): Metrics {
  const seconds = (name: string, description: string, explicitBucketBoundaries = LONG): Histogram =>
    meter.createHistogram(name, { description, unit: 's', advice: { explicitBucketBoundaries } });

  const work = (kind: 'task' | 'execution'): WorkMetrics => {
    const unit = `{${kind}}`;
    return {
      active: meter.createUpDownCounter(`juggle.${kind}.active`, { description: `Slots in use by ${kind}s.`, unit }),
      startDelay: seconds(`juggle.${kind}.start_delay`, 'Time from being due to getting a slot.'),
      ended: meter.createCounter(`juggle.${kind}.ended`, { description: `Number of ${kind}s that ended.`, unit }),
      duration: seconds(`juggle.${kind}.duration`, 'Time from the start to the ending, with retries and waits.'),
    };
  };

  return {
    task: work('task'),
    execution: work('execution'),
    attemptDuration: seconds('juggle.attempt.duration', 'Duration of one attempt.'),
    processDuration: seconds('messaging.process.duration', 'Duration of processing operation.', SHORT),
    consumedMessages: meter.createCounter('messaging.client.consumed.messages', {
      description: 'Number of messages that were delivered to the application.',
      unit: '{message}',
    }),
  };
}
