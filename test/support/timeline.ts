import { asyncScheduler, type Observable, timer } from 'rxjs';
import type { TaskEvent } from 'rxjs-juggle';
import { afterEach, beforeEach, vi } from 'vitest';

const nameOf = (error: any) => (error?.name === 'Error' ? error.message : (error?.name ?? String(error)));
const show = (task: any) => String(task?.items ?? task);

function describeEvent(event: TaskEvent): string {
  switch (event.type) {
    case 'pullStarted':
      return `pulling ${event.limit}`;
    case 'taskRetrying':
      return `retrying ${show(event.task)} ${event.attempt}: ${nameOf(event.error)}`;
    case 'pulled':
      return `pulled ${event.count}/${event.limit}`;
    case 'taskStarted':
      return `started ${show(event.task)}`;
    case 'taskCompleted':
      return `completed ${show(event.task)}`;
    case 'taskFailed':
      return `failed ${show(event.task)}: ${nameOf(event.error)}`;
    case 'taskReleased':
      return `released ${show(event.task)}`;
    case 'tuned':
      return `tuned ${event.maxConcurrent}+${event.prefetch}`;
    case 'idle':
      return 'idle';
    default:
      return `${event.type}: ${nameOf(event.error)}`;
  }
}

/**
 * Subscribes to a processor, and keeps its events, also as lines such as `5 completed a`, ending in `5 end`.
 * Those that only announce a pull or a retry are kept apart, in `announced`.
 */
export function timeline<E extends TaskEvent>(stream: Observable<E>, unsubscribeAt?: number) {
  const start = asyncScheduler.now();
  const lines: string[] = [];
  const announced: string[] = [];
  const events: E[] = [];
  const errors: any[] = [];
  const subscription = stream.subscribe({
    next: (event) => {
      const line = `${event.at - start} ${describeEvent(event)}`;
      if (event.type === 'pullStarted' || event.type === 'taskRetrying') return void announced.push(line);
      events.push(event);
      if ('error' in event) errors.push(event.error);
      lines.push(line);
    },
    error: (error) => {
      errors.push(error);
      lines.push(`${asyncScheduler.now() - start} end: ${nameOf(error)}`);
    },
    complete: () => lines.push(`${asyncScheduler.now() - start} end`),
  });
  if (unsubscribeAt !== undefined) timer(unsubscribeAt).subscribe(() => subscription.unsubscribe());

  /** The lines that begin, after their time, with one of `words`. */
  const only = (...words: string[]) => lines.filter((line) => words.includes(line.split(/[ :]/)[1]!));
  return { lines, announced, events, errors, subscription, only };
}

/** A `pull` that takes from `tasks`. */
export function backlog<T>(tasks: Iterable<T>) {
  const left = [...tasks];
  return Object.assign((limit: number) => left.splice(0, limit), { left });
}

/** A callback that does each of `answers` in turn, and then always the last. */
export function inTurn<T>(...answers: ((...args: any[]) => T)[]): (...args: any[]) => any {
  let calls = 0;
  return (...args) => answers[Math.min(calls++, answers.length - 1)]!(...args);
}

export function raise(message: string): never {
  throw new Error(message);
}

export const numbers = (count: number) => Array.from({ length: count }, (_, index) => index);

/**
 * A clock that starts at 0, for tests outside marbles, which cannot wait for promises. Synchronous tests need it too:
 * on a real clock, a slow machine makes the processor yield midway.
 */
export function useFakeClock(): void {
  beforeEach(() => void vi.useFakeTimers({ now: 0 }));
  afterEach(() => void vi.useRealTimers());
}

export const advance = (ms: number) => vi.advanceTimersByTimeAsync(ms);
export const resolveAfter = <T>(ms: number, value?: T) => new Promise<T>((resolve) => setTimeout(resolve, ms, value));
export const rejectAfter = (ms: number, message: string) => resolveAfter(ms).then(() => raise(message));
export const hang = () => new Promise<never>(() => {});

/** Work that ends `ms` after its signal fires, and not before. */
export const afterAbort = (signal: AbortSignal, ms: number) =>
  new Promise((resolve) => signal.addEventListener('abort', () => setTimeout(resolve, ms)));
