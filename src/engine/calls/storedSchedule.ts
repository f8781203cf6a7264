import type { Schedule } from '../contract/Schedule.js';
import type { ScheduleContent } from '../store/Store.js';
import type { Timing } from './timing.js';

/** What a stored schedule's `timing` holds. */
export type StoredTiming = Timing & Pick<Schedule, 'skipped'>;

/** What a stored schedule's `detail` holds. */
export interface Detail extends Pick<Schedule, 'overlap' | 'partition' | 'priority' | 'labels'> {
  /** The format of `input`. */
  readonly v: number;
  /** As it was given, in its stored form: each tick parses it with the schema of the version that it submits. */
  readonly input: unknown;
}

export function parseTiming({ timing }: ScheduleContent): StoredTiming {
  return JSON.parse(timing) as StoredTiming;
}

export function parseDetail({ detail }: ScheduleContent): Detail {
  return JSON.parse(detail) as Detail;
}

/** A stored schedule as the engine's calls give it. */
export function toSchedule(name: string, stored: ScheduleContent): Schedule {
  const { saga, owner, nextAt: wakeAt = Infinity, lastExecution: lastExecutionId } = stored;
  const { cron, timezone, skipped } = parseTiming(stored);
  const { overlap, partition, priority, labels } = parseDetail(stored);
  return { name, cron, timezone, saga, overlap, owner, partition, priority, labels, wakeAt, lastExecutionId, skipped };
}
