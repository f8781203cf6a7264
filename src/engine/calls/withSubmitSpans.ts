import type { Hooks, SubmitSpan } from '../../../operators/attempt/Telemetry.js';
import type { Draft } from './draft.js';

/** Runs `submit`. Each draft that it passes to `traced` gets a span, which lasts until `submit` is over and has its error. */
export async function withSubmitSpans<T>(
  telemetry: Hooks | undefined,
  submit: (traced: (draft: Draft) => Draft) => Promise<T>,
): Promise<T> {
  if (!telemetry) return submit((draft) => draft);
  const spans: SubmitSpan[] = [];
  try {
    const submitted = await submit((draft) => {
      const span = telemetry.submitting('submit', draft.saga, draft.id);
      if (!span) return draft;
      spans.push(span);
      return { ...draft, trace: span.origin };
    });
    for (const span of spans) span.end({ type: 'fulfilled' });
    return submitted;
  } catch (error) {
    for (const span of spans) span.end({ type: 'failed', error });
    throw error;
  }
}
