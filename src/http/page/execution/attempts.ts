import type { ErrorBody, EventBody } from '../../views/bodies.js';

/** One run of a step or of its compensation. One that has no `end` was not over when the history was read. */
export interface Attempt {
  start: number;
  end?: number;
  outcome?: 'completed' | 'failed' | 'stopped' | 'interrupted';
  error?: ErrorBody;
  /** It is a retry whose delay is not over. */
  isAwaited?: boolean;
}

/** The attempts that a history tells of, by path. A snapshot has only the first start and the last end. */
export interface Attempts {
  readonly forward: ReadonlyMap<string, readonly Attempt[]>;
  readonly undoing: ReadonlyMap<string, readonly Attempt[]>;
}

export function attemptsIn(events: readonly EventBody[]): Attempts {
  const [forward, undoing] = [new Map<string, Attempt[]>(), new Map<string, Attempt[]>()];
  /** The attempts of the steps whose code is running. A wait or a container goes on whichever worker has it. */
  const running = new Set<Attempt[]>();

  for (const { type, at, step = '', kind = 'step', wakeAt, error, stopped } of events) {
    const byPath = type.startsWith('compensation') ? undoing : forward;
    const attempts = byPath.get(step) ?? [];
    const last = attempts.at(-1);
    switch (type) {
      case 'stepStarted':
      case 'compensationStarted':
        byPath.set(step, attempts);
        attempts.push({ start: at });
        if (kind === 'step') running.add(attempts);
        break;
      case 'stepRetrying':
      case 'compensationRetrying':
        end(attempts, at, 'failed', error);
        // The log tells when a step's retry starts, but not when a compensation's does.
        attempts.push({ start: wakeAt ?? at, isAwaited: type === 'stepRetrying' });
        break;
      case 'retryStarted':
        if (last?.isAwaited) Object.assign(last, { start: at, isAwaited: false });
        break;
      case 'stepCompleted':
      case 'compensationCompleted':
        end(attempts, at, 'completed');
        running.delete(attempts);
        break;
      case 'stepFailed':
      case 'compensationFailed':
        end(attempts, at, stopped ? 'stopped' : 'failed', error);
        running.delete(attempts);
        break;
      case 'takenOver':
        interrupt(running, at);
        restart(running, at);
        break;
      case 'stuck':
        interrupt(running, at);
        break;
      case 'resumed':
        restart(running, at);
    }
  }
  return { forward, undoing };
}

function end(attempts: Attempt[], at: number, outcome: Attempt['outcome'], error?: ErrorBody): void {
  const last = attempts.at(-1);
  if (!last || last.outcome) return;
  // It was stopped while it waited for its turn, and so never ran.
  if (last.isAwaited) attempts.pop();
  else Object.assign(last, { start: Math.min(last.start, at), end: at, outcome, error });
}

function interrupt(running: Iterable<Attempt[]>, at: number): void {
  for (const attempts of running) {
    const last = attempts.at(-1);
    if (last && !last.isAwaited && last.start < at) end(attempts, at, 'interrupted');
  }
}

function restart(running: Iterable<Attempt[]>, at: number): void {
  for (const attempts of running) if (attempts.at(-1)?.outcome) attempts.push({ start: at });
}
