import { type Attributes, type Span, SpanStatusCode } from '@opentelemetry/api';
import type { Ending } from '../../operators/attempt/Telemetry.js';
import { isError } from '../../operators/support/check.js';
import { safely } from './safely.js';

/** The word for each outcome, in `juggle.outcome`. */
export const OUTCOMES: Readonly<Record<Ending['type'], string>> = {
  fulfilled: 'completed',
  failed: 'failed',
  stopped: 'failed',
  aborted: 'aborted',
  abandoned: 'abandoned',
};

/** Ends a span, and gives the attributes that say how. */
export function endSpan(span: Span, outcome: Ending, recordExceptions: boolean): Attributes | undefined {
  const ending = safely(() => markEnding(span, outcome, recordExceptions));
  safely(() => span.end());
  return ending;
}

/** An attempt that stopped when it was asked to is no error. */
function markEnding(span: Span, { type, error }: Ending, recordExceptions: boolean): Attributes {
  const ending: Attributes = { 'juggle.outcome': OUTCOMES[type] };
  if (type !== 'fulfilled' && type !== 'aborted') {
    ending['error.type'] = isError(error) ? error.name : '_OTHER';
    const recorded = recordExceptions && isError(error) ? error : undefined;
    span.setStatus({ code: SpanStatusCode.ERROR, message: recorded?.message });
    if (recorded) span.recordException(recorded);
  }
  span.setAttributes(ending);
  return ending;
}
