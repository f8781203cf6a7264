import { Observable, type Subscriber } from 'rxjs';
import type { Attempt } from '../attempt/Attempt.js';
import { RetryLoop, type FinalOutcome, type RetryingCaller } from '../attempt/RetryLoop.js';
import { contextOf } from '../attempt/context.js';
import type { AttemptSpan, TaskTrace } from '../attempt/Telemetry.js';
import type { PulledTask } from './Gate.js';
import type { Parts } from './parts.js';
import type { TaskEvent } from './TaskEvent.js';

/**
 * Runs a task that the gate has admitted, and all that it can admit right behind it, and frees each slot as its task
 * ends. They share one inner Observable, because a subscription for each would double the cost of a task.
 */
export function runTasks<T>(first: PulledTask<T>, parts: Parts<T>): Observable<TaskEvent<T>> {
  return new Observable((subscriber) => {
    const { settings, loop, gate, yieldGuard } = parts;
    const wave: Wave<T> = { subscriber, running: 0 };
    let pulled: PulledTask<T> | undefined = first;
    while (pulled) {
      const at = settings.scheduler.now();
      const run = new TaskRun(pulled, parts, wave, settings.traceTask?.(pulled.task, at - pulled.pulledAt));
      const attempts = new RetryLoop(run, settings.policy, settings.scheduler);
      pulled.attempts = attempts;
      wave.running++;
      yieldGuard.noteWork(at);
      subscriber.next({ type: 'taskStarted', at, id: pulled.id, task: pulled.task });
      attempts.start();
      pulled = loop.hasNews || yieldGuard.mustYield ? undefined : gate.admit();
    }
  });
}

/** Tasks that started together. */
interface Wave<T> {
  readonly subscriber: Subscriber<TaskEvent<T>>;
  running: number;
}

/** Fails a held task from outside, whether it waits or runs. */
export function revokeTask<T>(task: T, error: unknown, parts: Parts<T>): void {
  const pulled = parts.gate.find(task);
  if (!pulled) return;
  if (pulled.attempts) return pulled.attempts.fail(error);
  parts.releaser.refuse(pulled, error);
  parts.releaser.release(parts.gate.drop(pulled));
  parts.puller.noteChange();
}

class TaskRun<T> implements RetryingCaller {
  readonly #pulled: PulledTask<T>;
  readonly #parts: Parts<T>;
  readonly #wave: Wave<T>;
  readonly #trace: TaskTrace | undefined;

  constructor(pulled: PulledTask<T>, parts: Parts<T>, wave: Wave<T>, trace: TaskTrace | undefined) {
    this.#pulled = pulled;
    this.#parts = parts;
    this.#wave = wave;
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
    const { loop, settings } = this.#parts;
    const at = settings.scheduler.now();
    loop.post(() => this.#wave.subscriber.next({ type: 'taskRetrying', at, id, task, attempt, error }));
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
    const { gate, puller, releaser, settings } = this.#parts;
    const { subscriber } = this.#wave;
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
    if (--this.#wave.running === 0) subscriber.complete();
  }
}
