import type { ExecutionCounts } from '../../engine/contract/Listing.js';
import type { SagaLimit } from '../../engine/contract/Limit.js';
import type { Schedule } from '../../engine/contract/Schedule.js';
import type { LimitBody, ScheduleBody } from './bodies.js';

export function scheduleView(
  schedule: Schedule,
  last: Pick<ScheduleBody, 'lastExecutionId' | 'lastStatus'>,
): ScheduleBody {
  const { name, cron, timezone, saga, overlap, owner, partition, priority, wakeAt, skipped } = schedule;
  return { name, cron, timezone, saga, overlap, owner, partition, priority, wakeAt, skipped, ...last };
}

export function limitView(
  { saga, maxActive, maxActivePerOwner, paused, active }: SagaLimit,
  counts: ExecutionCounts,
): LimitBody {
  return { saga, maxActive, maxActivePerOwner, paused, active, pending: counts.pending };
}
