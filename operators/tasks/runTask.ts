import type { Attempt } from '../attempt/Attempt.js';
import { contextOf } from '../attempt/context.js';
import { type FinalOutcome, type RetryingCaller, RetryLoop } from '../attempt/RetryLoop.js';
import type { AttemptSpan, TaskTrace } from '../attempt/Telemetry.js';
import type { PulledTask } from './Gate.js';
import type { Parts } from './parts.js';

/** Runs a task that the gate has admitted, and all that it can admit right behind it, which saves a turn for each. */
export function runTasks<T>(first: PulledTask<T>, parts: Parts<T>): void {
  const { loop, gate, yieldGuard } = parts;
  let pulled: PulledTask<T> | undefined = first;
  while (pulled) {
    runTask(pulled, parts);
    pulled = loop.hasNews || yieldGuard.mustYield ? undefined : gate.admit();
  }
}

/** Starts a task, which frees its slot when it ends. */
function runTask<T>(pulled: PulledTask<T>, parts: Parts<T>): void {
  const { settings, yieldGuard, subscriber } = parts;
  const { id, task } = pulled;
  const at = settings.scheduler.now();
  const run = new TaskRun(pulled, parts, settings.traceTask?.(task, at - pulled.pulledAt));
  pulled.attempts = new RetryLoop(run, settings.policy, settings.scheduler);
  yieldGuard.noteWork(at);
  subscriber.next({ type: 'taskStarted', at, id, task });
  pulled.attempts.start();
}

class TaskRun<T> implements RetryingCaller {
  readonly #pulled: PulledTask<T>;
  readonly #parts: Parts<T>;
  readonly #trace: TaskTrace | undefined;

  constructor(pulled: PulledTask<T>, parts: Parts<T>, trace: TaskTrace | undefined) {
    this.#pulled = pulled;
    this.#parts = parts;
    this.#trace = trace;
  }

  call(attempt: Attempt): unknown {
    const { process } = this.#parts.settings;
    return process(this.#pulled.task, contextOf({ signal: attempt, attempt: attempt.number }));
  }

  trace(number: number): AttemptSpan | undefined {
    return this.#trace?.attempt(number);
  }

  retrying(error: unknown, attempt: number): void {
    const { id, task } = this.#pulled;
    const { settings, loop, subscriber } = this.#parts;
    loop.post(() => subscriber.next({ type: 'taskRetrying', at: settings.scheduler.now(), id, task, attempt, error }));
  }

  beforeRetry(go: () => void): void {
    this.#parts.yieldGuard.afterYieldIfDue(go);
  }

  settle(outcome: FinalOutcome, { awaited }: Attempt): void {
    const { loop } = this.#parts;
    if (awaited) loop.postSoon(() => this.#end(outcome));
    else loop.post(() => this.#end(outcome));
  }

  #end(outcome: FinalOutcome): void {
    const pulled = this.#pulled;
    const { id, task } = pulled;
    const { settings, gate, puller, releaser, subscriber } = this.#parts;
    const at = settings.scheduler.now();

    this.#trace?.end(outcome);
    puller.noteChange();
    if (outcome.type === 'fulfilled') {
      gate.remove(pulled);
      subscriber.next({ type: 'taskCompleted', at, id, task, result: outcome.value });
    } else if (outcome.type === 'aborted') {
      releaser.release([pulled, ...gate.drop(pulled)]);
    } else {
      releaser.release(gate.drop(pulled));
      subscriber.next({ type: 'taskFailed', at, id, task, error: outcome.error });
    }
  }
}
