import { NO_GRACE } from '../../attempt/Attempt.js';
import type { AttemptPolicy } from '../../attempt/config.js';
import type { FinalOutcome } from '../../attempt/RetryLoop.js';
import type { PlannedContainer } from '../definition/Container.js';
import { type Parsed, parseInput, type StandardSchema } from '../definition/schema.js';
import { CallingActivity } from './CallingActivity.js';

const ONCE: AttemptPolicy = { timeout: Infinity, abortGrace: NO_GRACE, retry: { count: 0, delay: undefined } };

/** Has a child's schema parse its input, in the child's own frame. The result is kept, as it need not be repeatable. */
export class ParseActivity extends CallingActivity<PlannedContainer> {
  protected readonly callback = undefined;

  start(): void {
    this.attempt(ONCE, 1);
  }

  halt(): void {
    this.abort(undefined);
  }

  call(): unknown {
    const { plan, input, path } = this.frame;
    const what = `its input at "${path as string}"`;
    return parseInput(plan.name, plan.schema as StandardSchema, this.host.values.decode(input), what);
  }

  protected callbackEnded(outcome: FinalOutcome): void {
    const branch = this.frame.path as string;
    if (this.frame.halted) return this.end();
    try {
      if (outcome.type !== 'fulfilled') throw outcome.error;
      const given = this.host.values.encode((outcome.value as Parsed).value, 'input', branch);
      this.end({ type: 'inputGiven', branch, given, parsed: true });
    } catch (error) {
      this.end({ type: 'branchFailed', branch, error });
    }
  }
}
