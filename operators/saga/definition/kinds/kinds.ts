import type { NodeKind } from '../../events/Execution.js';
import type { PlannedNode } from '../Plan.js';
import type { Site } from '../Planned.js';
import { planChild } from './child.js';
import { planEach } from './each.js';
import { planPoll } from './poll.js';
import { planRace } from './race.js';
import { planRepeat } from './repeat.js';
import { planSleep } from './sleep.js';
import { planStep } from './step.js';
import { planSwitch } from './switch.js';
import { planWaitFor } from './waitFor.js';

/**
 * Each kind of node, under the name of its builder method. Its function gets that method's arguments after the name.
 * It checks them and copies them, so that changing a config later changes nothing.
 */
export const KINDS: { readonly [K in NodeKind]: (site: Site<K>, ...given: never) => PlannedNode } = {
  step: planStep,
  sleep: planSleep,
  poll: planPoll,
  waitFor: planWaitFor,
  child: planChild,
  each: planEach,
  repeat: planRepeat,
  race: planRace,
  switch: planSwitch,
};
