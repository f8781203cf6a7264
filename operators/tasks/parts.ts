import type { ActionLoop } from '../support/ActionLoop.js';
import { YieldGuard } from '../support/YieldGuard.js';
import type { Settings } from './config.js';
import { Gate } from './Gate.js';
import { Puller, type PullerParts } from './Puller.js';
import { Releaser } from './Releaser.js';
import { Tuner } from './Tuner.js';

/** The state of one subscription to a processor. */
export interface Parts<T> extends PullerParts<T> {
  readonly puller: Puller<T>;
}

/** @param giveUp Hears the error of the pull with which the retries ended. */
export function createParts<T>(settings: Settings<T>, loop: ActionLoop, giveUp: (error: unknown) => void): Parts<T> {
  const gate = new Gate<T>();
  const tuner = settings.autoPrefetch || settings.adapter ? new Tuner(settings, gate) : undefined;
  const yieldGuard = new YieldGuard(loop, settings.scheduler);
  const releaser = new Releaser(settings, loop, () => puller.noteChange());
  const puller: Puller<T> = new Puller({ settings, loop, gate, yieldGuard, releaser, tuner }, giveUp);
  return { settings, loop, gate, yieldGuard, releaser, tuner, puller };
}
