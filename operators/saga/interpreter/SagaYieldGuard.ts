import { YieldGuard } from '../../support/YieldGuard.js';

/** Work that is wholly synchronous stays so, as with any operator, until one execution has made this many starts. */
const LONGEST_SYNCHRONOUS_RUN = 2 ** 17;

/** Keeps steps and retries that never wait from starving timers, I/O and with them a cancel. */
export class SagaYieldGuard extends YieldGuard {
  /** Some work was a promise, so nobody can count on the rest being synchronous. */
  awaited = false;

  /** Whether an execution that has made `starts` starts must let the event loop turn before it makes more. */
  holdsUp(starts: number): boolean {
    if (!this.awaited && starts < LONGEST_SYNCHRONOUS_RUN) return false;
    this.noteWork();
    return this.mustYield;
  }
}
