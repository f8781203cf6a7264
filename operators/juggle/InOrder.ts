import { Fifo } from '../support/Fifo.js';
import { runInOwnContext } from '../support/asyncContext.js';
import type { Job } from './Job.js';

/** Passes on the values of the first unfinished job, and holds the others' back until their turn. */
export class InOrder<T> {
  /** The jobs whose values have not all passed. */
  readonly jobs = new Fifo<Job<T>>();
  /** How many of them have ended. */
  heldBack = 0;

  readonly #emit: (value: unknown) => void;
  #flushing = false;

  constructor(emit: (value: unknown) => void) {
    this.#emit = emit;
  }

  emitted(job: Job<T>, value: unknown): void {
    if (job === this.jobs.first && !this.#flushing) this.#emit(value);
    else (job.heldValues ??= []).push(value);
  }

  /** Hears that a job has left the line. */
  ended(): void {
    this.heldBack++;
    // A subscriber that ends another job must not let that one's values overtake these.
    if (this.#flushing) return;
    this.#flushing = true;
    for (let job; (job = this.jobs.first); this.heldBack--) {
      this.#flush(job);
      if (job.link) break;
      this.jobs.shift();
    }
    this.#flushing = false;
  }

  #flush(job: Job<T>): void {
    const values = job.heldValues;
    if (!values) return;
    runInOwnContext(job.context, () => {
      for (const value of values) this.#emit(value);
    });
    job.heldValues = undefined;
  }
}
