import { Observable, type Subscriber } from 'rxjs';
import type { Attempt } from '../attempt/Attempt.js';
import { RetryLoop, type FinalOutcome, type RetryingCaller } from '../attempt/RetryLoop.js';
import { contextOf } from '../attempt/context.js';
import type { AttemptSpan, TaskTrace } from '../attempt/Telemetry.js';
import type { Held } from './Gate.js';
import type { Parts } from './parts.js';
import type { TaskEvent } from './TaskEvent.js';

/**
 * Runs a task that the gate has admitted, and all that it can admit right behind it, and frees each slot as its task
 * ends. They share one inner Observable, because a subscription for each would double the cost of a task.
 */
export function runTasks<T>(first: Held<T>, parts: Parts<T>): Observable<TaskEvent<T>> {
  return new Observable((subscriber) => {
    const { settings, loop, gate, yieldGuard } = parts;
    const wave: Wave<T> = { subscriber, running: 0 };
    let held: Held<T> | undefined = first;
    while (held) {
      const at = settings.scheduler.now();
      const run = new TaskRun(held, parts, wave, settings.traceTask?.(held.task, at - held.pulledAt));
      const attempts = new RetryLoop(run, settings.policy, settings.scheduler);
      held.attempts = attempts;
      wave.running++;
      yieldGuard.noteWork(at);
      subscriber.next({ type: 'taskStarted', at, id: held.id, task: held.task });
      attempts.start();
      held = loop.hasNews || yieldGuard.mustYield ? undefined : gate.admit();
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
  const held = parts.gate.find(task);
  if (!held) return;
  if (held.attempts) return held.attempts.fail(error);
  parts.releaser.refuse(held, error);
  parts.releaser.release(drop(held, parts));
  parts.puller.taskEnded();
}

/** Removes a task that did not succeed, and gives those of its partition that may no longer run. */
function drop<T>(held: Held<T>, { gate, puller }: Parts<T>): Held<T>[] {
  puller.breakPartition(held.key);
  return gate.drop(held);
}

class TaskRun<T> implements RetryingCaller {
  readonly #held: Held<T>;
  readonly #parts: Parts<T>;
  readonly #wave: Wave<T>;
  readonly #trace: TaskTrace | undefined;

  constructor(held: Held<T>, parts: Parts<T>, wave: Wave<T>, trace: TaskTrace | undefined) {
    this.#held = held;
    this.#parts = parts;
    this.#wave = wave;
    this.#trace = trace;
  }

  call(attempt: Attempt): unknown {
    const { process } = this.#parts.settings;
    return process(this.#held.task, contextOf({ signal: attempt, attempt: attempt.number }));
  }

  trace(number: number): AttemptSpan | undefined {
    return this.#trace?.attempt(number);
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
    const held = this.#held;
    const { id, task } = held;
    const { gate, puller, releaser, settings } = this.#parts;
    const { subscriber } = this.#wave;
    const at = settings.scheduler.now();

    this.#trace?.end(outcome);
    puller.taskEnded();
    if (outcome.type === 'fulfilled') {
      gate.remove(held);
      puller.taskCompleted();
      subscriber.next({ type: 'taskCompleted', at, id, task, result: outcome.value });
    } else if (outcome.type === 'aborted') {
      releaser.release([held, ...drop(held, this.#parts)]);
    } else {
      releaser.release(drop(held, this.#parts));
      subscriber.next({ type: 'taskFailed', at, id, task, error: outcome.error });
      puller.taskFailed(outcome.error);
    }
    if (--this.#wave.running === 0) subscriber.complete();
  }
}
