import type { SummaryBody } from '../../views/bodies.js';
import { REASONS } from '../execution/reasons.js';
import { distance } from './format.js';

const BLOCKERS: Partial<Record<string, string>> = {
  pause: 'Its saga is paused',
  definition: 'Waits for another worker',
  partition: 'Waits its turn in its partition',
  limit: 'Waits for room under a limit',
};

/** What comes at `wakeAt`, by the kind of node that has it. */
const MOMENTS: Partial<Record<string, string>> = {
  sleep: 'Wakes',
  step: 'Retries',
  poll: 'Deadline',
  waitFor: 'Deadline',
};

/** A few words that go beside a status. */
export function whyStill(execution: SummaryBody): string | undefined {
  const { status, reason, blockedBy, waitingFor = [], wakeAt, wakeKind = '', finishedAt } = execution;
  if (status === 'stuck') return reason && (REASONS[reason]?.brief ?? reason);
  if (finishedAt !== undefined) return undefined;
  if (blockedBy) return BLOCKERS[blockedBy.type];
  if (status === 'pending') return wakeAt && wakeAt > Date.now() ? `Starts ${distance(wakeAt)}` : 'Waits for a worker';
  if (waitingFor.length > 0) return `Waits for ${waitingFor.join(', ')}`;
  return wakeAt === undefined ? undefined : `${MOMENTS[wakeKind] ?? 'A wait ends'} ${distance(wakeAt)}`;
}
