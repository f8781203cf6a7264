import type { VNode } from 'preact';
import type { SummaryBody } from '../../views/bodies.js';
import { distance, duration, label, moment } from './format.js';

export function Badge({
  of: { status, cancelRequested },
}: {
  of: Pick<SummaryBody, 'status' | 'cancelRequested'>;
}): VNode {
  const isCancelling = cancelRequested && (status === 'running' || status === 'pending');
  return (
    <span class="badge" data-status={status}>
      {isCancelling ? 'Cancelling' : label(status)}
    </span>
  );
}

interface BarProps {
  name: string;
  /** Gives it its colour. */
  status: string;
  value: number;
  max: number;
  text: string;
}

export function Bar({ name, status, value, max, text }: BarProps): VNode {
  return (
    <span class="bar" data-status={status}>
      <progress max={max} value={value} aria-label={name} />
      <span class="figure">{text}</span>
    </span>
  );
}

export function Progress({ of: { status, percent } }: { of: SummaryBody }): VNode {
  return <Bar name="Progress" status={status} value={percent} max={100} text={`${percent}%`} />;
}

export function elapsedText({ startedAt, elapsed }: SummaryBody): string {
  return startedAt === undefined ? '–' : duration(elapsed);
}

export function Time({ at }: { at: number | undefined }): VNode {
  // A wait may be set to end beyond the last moment that a date can hold, and then this is null.
  const exact = at !== undefined && new Date(at).toJSON();
  if (!exact) return <>–</>;
  return (
    <time dateTime={exact} title={exact}>
      {moment(at)}
    </time>
  );
}

/** A moment, and how far off it is. */
export function Due({ at }: { at: number }): VNode {
  return (
    <>
      <Time at={at} /> <span class="figure">({distance(at)})</span>
    </>
  );
}
