import type { PlannedSleep } from '../definition/kinds/sleep.js';
import { Activity } from './Activity.js';

/** Waits for the moment that the log has for it. */
export class SleepActivity extends Activity<PlannedSleep> {
  #started = false;

  start(): void {
    this.#started = true;
    if (this.frame.halted) this.halt();
    else this.waitUntil(this.state.wakeAt ?? Infinity, () => this.complete(undefined));
  }

  halt(): void {
    if (this.#started && !this.over) this.fail(this.frame.stopError);
  }
}
