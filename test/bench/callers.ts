// The load of the durable cases: callers that each submit an execution, await its ending, and submit the next.
import { randomUUID } from 'node:crypto';
import { lastValueFrom, Subject } from 'rxjs';
import type { defineSaga } from 'rxjs-juggle';
import type { Engine } from 'rxjs-juggle/engine';
import type { Contender } from './harness.js';

export const AT_ONCE = 64;

/** The saga `five`, of five steps that are empty by default. */
export function fiveSteps(define: typeof defineSaga, step: { execute: () => unknown } = { execute: async () => {} }) {
  return define('five').step('a', step).step('b', step).step('c', step).step('d', step).step('e', step);
}

/** Keeps `AT_ONCE` calls of `execute` under way, until `count` have ended, or for as long as `count` says so. */
export async function drive(count: number | (() => boolean), execute: () => Promise<unknown>) {
  let begun = 0;
  const goesOn = typeof count === 'number' ? () => begun++ < count : count;
  const caller = async () => {
    while (goesOn()) await execute();
  };
  await Promise.all(Array.from({ length: AT_ONCE }, caller));
}

const waiting = new Map<string, () => void>();

/** Submits `five`, and waits until somebody calls `complete` for it. */
export async function execute(engine: Engine, input?: unknown) {
  const id = randomUUID();
  await Promise.all([new Promise<void>((done) => waiting.set(id, done)), engine.submit('five', input, { id })]);
}

export function complete(id: string) {
  waiting.get(id)?.();
  waiting.delete(id);
}

/** Submits `five`, and awaits it through `watch`. */
export async function executeWatched(engine: Engine) {
  await lastValueFrom(engine.watch((await engine.submit('five', undefined)).id));
}

/** `count` executions, all submitted without a pause to a worker that has just started. */
export function submittingAhead(engine: Engine, count: number, call = execute): Contender {
  return () => withWorker(engine, () => Promise.all(Array.from({ length: count }, () => call(engine))));
}

/** Has a worker in this process run beside `load`. */
export async function withWorker(engine: Engine, load: () => Promise<unknown>) {
  const close = new Subject<void>();
  const closed = engine
    .work({ maxConcurrent: AT_ONCE, close })
    .forEach((event) => event.type === 'completed' && complete(event.executionId));
  await load();
  close.next();
  await closed;
}

/** `count` executions, with callers and worker in this process. */
export function inOneProcess(engine: Engine, count: number, call = execute): Contender {
  return (time) => withWorker(engine, () => time(() => drive(count, () => call(engine))));
}
