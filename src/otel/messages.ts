// Queues, by OpenTelemetry's conventions for messaging.
import {
  type Attributes,
  context,
  type Link,
  propagation,
  ROOT_CONTEXT,
  type SpanContext,
  SpanKind,
  trace,
} from '@opentelemetry/api';
import type { Messaging, SendSpan, TraceTask } from '../../operators/attempt/Telemetry.js';
import type { SpanPlan } from './attemptSpan.js';
import { endSpan } from './endSpan.js';
import type { Instruments } from './Instruments.js';
import { safely } from './safely.js';
import { traceTask } from './tasks.js';

/** Starts the span of one `send`, whose context its messages carry. */
export function traceSend(
  instruments: Instruments,
  { system, destination }: Messaging<never>,
  count: number,
): SendSpan | undefined {
  return safely(() => {
    const attributes = { ...dimensionsOf('send', system, destination), 'messaging.batch.message_count': count };
    const span = instruments.tracer.startSpan(`send ${destination}`, { kind: SpanKind.PRODUCER, attributes });
    const carrier: Record<string, string> = {};
    safely(() => propagation.inject(trace.setSpan(context.active(), span), carrier));
    return {
      headers: Object.entries(carrier).filter(([, value]) => value !== ''),
      end: (outcome) => void endSpan(span, outcome, instruments.recordExceptions),
    };
  });
}

/** Traces the messages that a consumer processes. */
export function traceMessages<M extends { readonly id: string }>(
  instruments: Instruments,
  name: string | undefined,
  messaging: Messaging<M> | undefined,
): TraceTask<M> {
  const { system = '_OTHER', destination = name, header } = messaging ?? {};
  const processor = { 'juggle.processor': name ?? destination ?? 'consumeQueue' };
  const dimensions = dimensionsOf('process', system, destination);
  const headers = { keys: () => [], get: (message: M, key: string) => header?.(message, key) };

  const plan = (message: M): SpanPlan => ({
    name: destination ? `process ${destination}` : 'process',
    kind: SpanKind.CONSUMER,
    parent: propagation.extract(context.active(), message, headers),
    links: linksOf(trace.getSpanContext(propagation.extract(ROOT_CONTEXT, message, headers))),
    attributes: { 'messaging.message.id': message.id },
    duration: instruments.metrics.processDuration,
    dimensions,
  });

  return (message, waited) => {
    safely(() => instruments.metrics.consumedMessages.add(1, dimensions));
    return traceTask(instruments, processor, waited, () => plan(message));
  };
}

/** A sender takes the ambient span's place as the parent, so that one is kept as a link. */
function linksOf(sender: SpanContext | undefined): Link[] {
  if (!sender) return [];
  const ambient = trace.getSpanContext(context.active());
  return ambient && ambient.spanId !== sender.spanId
    ? [{ context: sender }, { context: ambient }]
    : [{ context: sender }];
}

function dimensionsOf(operation: 'send' | 'process', system: string, destination: string | undefined): Attributes {
  return {
    'messaging.system.name': system,
    'messaging.operation.name': operation,
    'messaging.operation.type': operation,
    ...(destination && { 'messaging.destination.name': destination }),
  };
}
