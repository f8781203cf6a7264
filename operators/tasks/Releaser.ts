import { Subject } from 'rxjs';
import { Attempt, type Caller, NO_GRACE } from '../attempt/Attempt.js';
import type { ActionLoop } from '../support/ActionLoop.js';
import type { Settings } from './config.js';
import type { PulledTask } from './Gate.js';
import type { TaskEvent } from './TaskEvent.js';

/** Ends the tasks that will not run. It goes on working after the stream has ended, for pulls that return late. */
export class Releaser<T> {
  readonly events = new Subject<TaskEvent<T, never>>();
  /** The calls of `release` that have not finished. */
  open = 0;

  readonly #settings: Settings<T>;
  readonly #loop: ActionLoop;
  readonly #released: () => void;

  /** @param released Hears that tasks are back at their source. */
  constructor(settings: Settings<T>, loop: ActionLoop, released: () => void) {
    this.#settings = settings;
    this.#loop = loop;
    this.#released = released;
  }

  /** Gives tasks back to their source. */
  release(unwanted: readonly PulledTask<T>[]): void {
    if (unwanted.length === 0) return;
    const { release, policy, scheduler } = this.#settings;
    const tasks = unwanted.map(({ task }) => task);
    const caller: Caller = {
      call: () => release?.(tasks),
      settle: (outcome) =>
        this.#loop.post(() => {
          this.open--;
          if (outcome.type === 'fulfilled') this.#released();
          else this.events.next({ type: 'releaseFailed', at: scheduler.now(), tasks, error: outcome.error });
        }),
    };

    this.open++;
    this.#loop.post(() => {
      new Attempt(caller, { timeout: policy.abortGrace, abortGrace: NO_GRACE }, scheduler).start();
      for (const { id, task } of unwanted) this.events.next({ type: 'taskReleased', at: scheduler.now(), id, task });
    });
  }

  /** Fails a task that never started. */
  refuse({ id, task }: PulledTask<T>, error: unknown): void {
    this.#loop.post(() =>
      this.events.next({ type: 'taskFailed', at: this.#settings.scheduler.now(), id, task, error }),
    );
  }
}
