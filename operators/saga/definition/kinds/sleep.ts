import { aDue, type Due } from '../Due.js';
import { type Planned, planned, type Site } from '../Planned.js';
import type { NodeConfig } from '../Step.js';

/** A node that waits for a time. */
export interface SleepConfig<I = unknown, O = object, C = boolean> extends NodeConfig<I, O, C> {
  /** When the saga goes on. */
  due: Due<I, O>;
}

export interface PlannedSleep extends Planned<'sleep'> {
  readonly due: Due;
}

export function planSleep(site: Site<'sleep'>, config: SleepConfig): PlannedSleep {
  return { ...planned(site, config, { due: aDue }), due: config.due };
}
