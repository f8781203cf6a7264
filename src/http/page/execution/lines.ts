// What the timeline says of each node, going forward and rolling back.
import type { ErrorBody, StepBody } from '../../views/bodies.js';
import { hasFailed, isUnderWay, wasStopped } from '../../views/urgency.js';
import { label, number, plural } from '../parts/format.js';
import type { Attempt, Attempts } from './attempts.js';
import { hasItems } from './tree.js';

/** One node in one direction. */
export interface Line {
  /** Gives it its colour. */
  readonly status: string;
  readonly text: string;
  readonly detail?: string;
  readonly attempts: readonly Attempt[];
  readonly error?: ErrorBody;
  /** The children that have a line in this direction, in their order there. */
  readonly children: readonly StepBody[];
}

const UNDOING: Partial<Record<string, Pick<Line, 'status' | 'text'>>> = {
  compensating: { status: 'compensating', text: 'Undoing' },
  compensated: { status: 'compensated', text: 'Undone' },
  compensationFailed: { status: 'failed', text: 'Not undone' },
};

const INTERRUPTED = { status: 'interrupted', text: 'Interrupted' };

/** What a line depends on beside its node. */
export interface Setting {
  readonly attempts: Attempts;
  /** Set once nothing of the execution runs, whatever its nodes last said. */
  readonly endedAt: number | undefined;
}

/** A node as it went, whatever its compensation has done since. */
export function forwardLine(step: StepBody, setting: Setting, container?: StepBody): Line {
  const { forward, signalled, fellBack } = setting.attempts;
  const { path, status, signals = [path] } = step;
  const hasSignal = signals.some((it) => signalled.has(it));
  const hasEnded = setting.endedAt !== undefined;
  const attempts = upToDate(forward.get(path), step.startedAt, step.finishedAt ?? setting.endedAt);
  const line = { attempts, children: step.children ?? [], detail: detailOf(step, step.attempts, attempts) };
  if (hasLost(step, container) && !hasFailed(step)) return { ...line, status: 'cancelled', text: 'Lost the race' };
  if (wasStopped(step)) return { ...line, status: 'cancelled', text: 'Stopped', error: lastErrorOf(step, attempts) };
  if (hasFailed(step)) return { ...line, status: 'failed', text: 'Failed', error: step.error };
  if (UNDOING[status]) return { ...line, status: 'completed', text: 'Completed' };
  if (isUnderWay(step) && hasEnded) return { ...line, ...INTERRUPTED, error: step.error };
  if (status === 'pending') return { ...line, status, text: 'Not started', detail: hasSignal ? 'signal stored' : '' };
  if (fellBack.has(path)) return { ...line, status: 'cancelled', text: 'Timed out', detail: 'took its fallback' };
  // Only the history tells a signal from a fallback, and it may not have been read that far.
  if (step.kind === 'waitFor' && status === 'completed' && !hasSignal) return { ...line, status, text: 'Ended' };
  return { ...line, status, text: step.error ? 'Retrying' : label(status), error: step.error };
}

export function rollbackLine(step: StepBody, setting: Setting, container?: StepBody): Line {
  const { status, compensationFinishedAt: end } = step;
  const isInterrupted = status === 'compensating' && setting.endedAt !== undefined;
  const known = setting.attempts.undoing.get(step.path);
  const attempts = UNDOING[status]
    ? upToDate(known, beginningOf(step, setting), end ?? setting.endedAt)
    : (known ?? []);
  const children = inRollbackOrder(step.children, setting);
  // A container that goes on may hold a child that was rolled back alone.
  const words = isInterrupted ? INTERRUPTED : (UNDOING[status] ?? { status: 'pending', text: 'In part' });
  const counted = step.children ? undefined : detailOf(step, step.compensationAttempts, attempts);
  const detail = hasLost(step, container) ? 'lost the race' : counted;
  return { ...words, detail, attempts, children, error: step.compensationError };
}

function hasLost({ name, status }: StepBody, container: StepBody | undefined): boolean {
  return container?.winner !== undefined && container.winner !== name && status !== 'skipped';
}

/** When a node's rollback first began. A resume makes the snapshot forget that, but not the history or the children. */
function beginningOf(step: StepBody, setting: Setting): number {
  const told = setting.attempts.undoing.get(step.path)?.[0]?.start;
  const within = (step.children ?? []).map((child) => beginningOf(child, setting));
  return told ?? Math.min(step.compensationStartedAt ?? Infinity, ...within);
}

/** The nodes that were undone or hold one that was, in the order in which that began. */
export function inRollbackOrder(steps: readonly StepBody[] = [], setting: Setting): StepBody[] {
  // Of two that began in one millisecond, the later step's was first.
  return steps
    .filter((step) => beginningOf(step, setting) < Infinity)
    .reverse()
    .sort((one, other) => beginningOf(one, setting) - beginningOf(other, setting));
}

/** Why a step was being retried when it was stopped. If the server withholds causes, the history has the name. */
export function lastErrorOf(step: StepBody, attempts: readonly Attempt[] = []): ErrorBody | undefined {
  return step.error?.cause ?? attempts.findLast(({ outcome }) => outcome === 'failed')?.error;
}

/** The history may be behind the snapshot, cut short or not offered, so the snapshot has the last word. */
function upToDate(
  known: readonly Attempt[] = [],
  start: number | undefined,
  end: number | undefined,
): readonly Attempt[] {
  const last = known.at(-1);
  if (!last) return start === undefined ? [] : [{ start, end }];
  return last.outcome ? known : known.with(-1, { ...last, end });
}

function detailOf(step: StepBody, counted = 0, attempts: readonly Attempt[]): string | undefined {
  if (hasItems(step) && step.counts) return `${number(step.counts.total)} in all`;
  if (step.kind === 'race') return step.winner && `${step.winner} won`;
  if (step.kind === 'switch') return step.children?.[0] && `chose ${step.children[0].name}`;
  if (step.children) return step.children.find(isUnderWay)?.name;
  const count = attempts.length > 1 || attempts[0]?.outcome ? attempts.length : counted;
  return count > 1 ? plural(count, 'attempt') : undefined;
}

/** How a container's children stand, unless all are alike: `9,000 completed · 1 failed · 999 not started`. */
export function countsText({ counts }: StepBody): string | undefined {
  if (!counts) return undefined;
  const { failed, byStatus } = counts;
  const wordFor = (status: string): string =>
    status === 'pending' ? 'not started' : (UNDOING[status]?.text ?? status).toLowerCase();
  const parts = Object.entries(byStatus).map(([status, count]) => `${number(count)} ${wordFor(status)}`);
  // One that failed and was then undone is in both counts, so they must not read as a sum.
  if (failed > (byStatus.failed ?? 0)) return `${number(failed)} had failed. Now: ${parts.join(' · ')}`;
  return parts.length > 1 ? parts.join(' · ') : undefined;
}
