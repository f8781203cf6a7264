import { noop } from 'rxjs';
import type { Attempt } from '../../attempt/Attempt.js';
import { type ContextFields, contextOf } from '../../attempt/context.js';
import type { FinalOutcome } from '../../attempt/RetryLoop.js';
import type { PlannedStep } from '../definition/kinds/step.js';
import type { CompensationContext, StepContext } from '../definition/Step.js';
import type { Draft } from '../state/state.js';
import { CallingActivity } from './CallingActivity.js';

/** Runs one step's compensation, with its retries. */
export class CompensationActivity extends CallingActivity<PlannedStep> {
  protected override readonly retryType = 'compensationRetrying';

  /** `execute` is being run again, for an output that could not be stored and was lost in a crash. */
  #recovering = false;

  protected get callback(): string {
    return this.#recovering ? 'execute' : 'compensate';
  }

  start(): void {
    const { outputLost, nextRetry } = this.state;
    this.#recovering = outputLost && !this.host.unkept.has(this.path);
    const begin = (): void => (this.#recovering ? this.#recover() : this.#compensate());
    if (nextRetry) this.awaitStoredRetry(this.node.compensatePolicy, nextRetry, begin);
    else begin();
  }

  /** A compensation is never cancelled. */
  halt(): void {}

  call(attempt: Attempt): unknown {
    const { execute, compensate } = this.node;
    const { output, outputLost, attempts } = this.state;
    const fields = this.fields(attempt, this.#recovering ? attempts : attempt.number, noop);
    if (this.#recovering) return execute(contextOf<StepContext>(fields));

    const context = fields as Draft<ContextFields<CompensationContext>>;
    context.executeKey = fields.idempotencyKey;
    context.idempotencyKey += '/compensate';
    context.output = outputLost ? this.host.unkept.get(this.path) : this.host.values.decode(output);
    context.error = this.frame.error;
    return compensate?.(contextOf<CompensationContext>(context));
  }

  protected callbackEnded(outcome: FinalOutcome, attempts: number): void {
    const step = this.path;
    if (this.#recovering && outcome.type !== 'abandoned') {
      this.host.unkept.set(step, outcome.type === 'fulfilled' ? outcome.value : undefined);
      return this.#compensate();
    }
    if (outcome.type !== 'fulfilled') {
      const fact = { type: 'compensationFailed', step, error: outcome.error, attempts } as const;
      return this.end(outcome.type === 'abandoned' ? { ...fact, abandoned: true } : fact);
    }
    if (this.state.outputLost) this.host.unkept.delete(step);
    this.end({ type: 'compensationCompleted', step, attempts });
  }

  #recover(): void {
    this.awaitRate(() => this.attempt(this.node.hookPolicy, 1));
  }

  #compensate(): void {
    this.#recovering = false;
    this.awaitRate(() => this.attempt(this.node.compensatePolicy, this.state.compensationAttempts ?? 1));
  }
}
