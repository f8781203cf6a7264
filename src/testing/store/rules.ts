import { blockerRules } from './blockerRules.js';
import type { StoreRules } from './calls.js';
import { changeRules } from './changeRules.js';
import { claimRules } from './claimRules.js';
import { endingRules } from './endingRules.js';
import { limitRules } from './limitRules.js';
import { logRules } from './logRules.js';
import { parkingRules } from './parkingRules.js';
import { partitionRules } from './partitionRules.js';
import { pauseRules } from './pauseRules.js';
import { pruneRules } from './pruneRules.js';
import { queryRules } from './queryRules.js';
import { rangeRules } from './rangeRules.js';
import { scheduleRules } from './scheduleRules.js';
import { settingRules } from './settingRules.js';
import { signalRules } from './signalRules.js';
import { submittingRules } from './submittingRules.js';
import { supersedeRules } from './supersedeRules.js';

/** Every rule of a store, by name. */
export const STORE_RULES: StoreRules = {
  ...logRules,
  ...rangeRules,
  ...queryRules,
  ...pruneRules,
  ...submittingRules,
  ...claimRules,
  ...partitionRules,
  ...parkingRules,
  ...signalRules,
  ...limitRules,
  ...blockerRules,
  ...pauseRules,
  ...supersedeRules,
  ...endingRules,
  ...scheduleRules,
  ...settingRules,
  ...changeRules,
};
