/** The options that decide when to pull, and how much. */
export interface RefillRules {
  readonly minConcurrent: number;
  readonly prefetch: number;
  readonly maxPullSize: number;
  readonly maxConcurrentPulls: number;
}

/** What is known of the source of tasks. */
export interface Supply {
  /** A wake has come, or a pull has failed, since the last pull began. */
  readonly pullOwed: boolean;
  /** A pull found nothing, and nothing has happened since it began that could change that. */
  readonly drained: boolean;
  /** The last pull returned tasks. */
  readonly flowing: boolean;
  /** No pull may start for now. */
  readonly paused: boolean;
  readonly openPulls: number;
  /** The slots that open pulls may yet fill. */
  readonly reserved: number;
}

/** The slots. */
export interface Capacity {
  /** `maxConcurrent`, as it is now. */
  readonly limit: number;
  /** The waiting and running tasks. */
  readonly size: number;
}

/** The refill predicate: how many tasks to pull now, if any. */
export function refillSize(rules: RefillRules, supply: Supply, { limit, size }: Capacity): number | undefined {
  if (limit === 0 || supply.paused) return undefined;
  if (supply.openPulls >= (supply.flowing ? rules.maxConcurrentPulls : 1)) return undefined;

  const load = size + supply.reserved;
  const runningLow = !supply.drained && load < Math.min(rules.minConcurrent, limit) + rules.prefetch;
  const room = limit + rules.prefetch - load;
  return (supply.pullOwed || runningLow) && room > 0 ? Math.min(room, rules.maxPullSize) : undefined;
}

/** Whether, with no pull open, only a wake or a finished task can cause another pull. */
export function isResting(rules: RefillRules, supply: Supply): boolean {
  const onlyWakesPull = rules.minConcurrent + rules.prefetch === 0;
  return !supply.pullOwed && (supply.drained || onlyWakesPull);
}
