import type { VNode } from 'preact';
import type { EventBody, ExecutionBody } from '../../views/bodies.js';
import { duration, label } from '../parts/format.js';
import type { Attempt } from './attempts.js';
import type { Line } from './lines.js';

/** The most attempts, and the most marks, on one track. More could not be told apart. */
const MOST = 50;

export interface Axis {
  readonly start: number;
  /** The server's own, which a wrong clock in the browser cannot move. */
  readonly now: number;
  /** The takeovers and resumes. */
  readonly marks: readonly EventBody[];
  /** From each time that it got stuck until it was resumed or discarded. */
  readonly halts: readonly (readonly [number, number])[];
}

export function axisOf({ startedAt = 0, elapsed }: ExecutionBody, events: readonly EventBody[]): Axis {
  const now = startedAt + elapsed;
  const marks = events.filter(
    ({ type, at }) => (type === 'takenOver' || type === 'resumed') && at > startedAt && at <= now,
  );
  const halts = events.flatMap(({ type, at }, index) => {
    const next = type === 'stuck' && events.slice(index).find((it) => it.type === 'resumed' || it.type === 'discarded');
    return next ? [[at, next.at] as const] : [];
  });
  return { start: startedAt, now, marks: marks.slice(-MOST), halts };
}

/** From a line's first start to its last end, less the time for which the execution waited for a person. */
export function lengthOf({ attempts }: Line, { now, halts }: Axis): number | undefined {
  const [start, end] = [attempts[0]?.start, attempts.at(-1)?.end ?? now];
  if (start === undefined) return undefined;
  return halts.reduce((left, [from, to]) => left - Math.max(Math.min(to, end) - Math.max(from, start), 0), end - start);
}

export function Scale({ axis: { start, now } }: { axis: Axis }): VNode | null {
  if (now === start) return null;
  return (
    <div class="scale figure" aria-hidden="true">
      <span>0</span>
      <span>{duration((now - start) / 2)}</span>
      <span>{duration(now - start)}</span>
    </div>
  );
}

/** A bar for each attempt. The history says the same in words. */
export function Track({ line, axis }: { line: Line; axis: Axis }): VNode {
  const share = (ms: number): string => `${((ms / Math.max(axis.now - axis.start, 1)) * 100).toFixed(2)}%`;
  const bar = ({ start, end = axis.now, outcome, error }: Attempt, index: number): VNode | false => {
    const status = outcome === 'completed' && line.status === 'compensated' ? line.status : (outcome ?? line.status);
    const words = [`Attempt ${index + 1}`, label(outcome ?? line.text), duration(end - start), error?.name];
    return (
      start <= axis.now &&
      index >= line.attempts.length - MOST && (
        <span
          class="attempt"
          data-status={status}
          title={words.filter(Boolean).join(' · ')}
          style={{ left: share(start - axis.start), width: share(Math.min(end, axis.now) - start) }}
        />
      )
    );
  };

  return (
    <div class="track" aria-hidden="true">
      {axis.marks.map(({ type, at }) => (
        <span
          class="mark"
          title={type === 'resumed' ? 'Resumed' : 'Taken over'}
          style={{ left: share(at - axis.start) }}
        />
      ))}
      {line.attempts.map(bar)}
    </div>
  );
}
