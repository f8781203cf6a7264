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
  /** A container has one for each pass of the rollback through it: a resume begins another. */
  readonly undoing: ReadonlyMap<string, readonly Attempt[]>;
  /** The number of the attempt that an event ends. Unlike the engine's own, it counts takeovers and survives a resume. */
  readonly numbers: ReadonlyMap<EventBody, number>;
  /** The paths that have had a signal. */
  readonly signalled: ReadonlySet<string>;
  /** The `waitFor`s that completed without one. */
  readonly fellBack: ReadonlySet<string>;
}

export function attemptsIn(events: readonly EventBody[]): Attempts {
  const [forward, undoing] = [new Map<string, Attempt[]>(), new Map<string, Attempt[]>()];
  const numbers = new Map<EventBody, number>();
  const [signalled, fellBack, waitFors] = [new Set<string>(), new Set<string>(), new Set<string>()];
  /** The attempts of the steps whose code is running. A wait or a container goes on whichever worker has it. */
  const running = new Set<Attempt[]>();
  /** The containers that the rollback has entered since the last resume. */
  const passes = new Map<string, Attempt>();

  for (const [index, event] of events.entries()) {
    const { type, at, step = '', kind = 'step', count = 1, wakeAt, error, stopped } = event;
    const isUndo = type.startsWith('compensation') || (type === 'retryStarted' && undoing.get(step)?.at(-1)?.isAwaited);
    const byPath = isUndo ? undoing : forward;
    const attempts = byPath.get(step) ?? [];
    for (const container of isUndo ? containersOf(step) : []) {
      const pass = passes.get(container) ?? { start: at };
      if (!passes.has(container)) undoing.set(container, [...(undoing.get(container) ?? []), pass]);
      passes.set(container, Object.assign(pass, { end: at }));
    }

    switch (type) {
      case 'stepStarted':
      case 'compensationStarted':
        byPath.set(step, attempts);
        attempts.push({ start: at });
        if (kind === 'step') running.add(attempts);
        if (kind === 'waitFor') waitFors.add(step);
        break;
      case 'stepRetrying':
      case 'compensationRetrying':
        end(attempts, at, 'failed', error);
        numbers.set(event, attempts.length);
        attempts.push({ start: wakeAt ?? at, isAwaited: true });
        break;
      case 'retryStarted':
        Object.assign(attempts.at(-1) ?? {}, { start: at, isAwaited: false });
        break;
      case 'stepCompleted':
      case 'compensationCompleted':
      case 'stepFailed':
      case 'compensationFailed':
        // It was stopped while it waited for its turn, and so never ran.
        if (type === 'stepFailed' && attempts.at(-1)?.isAwaited) attempts.pop();
        end(attempts, at, type.endsWith('Completed') ? 'completed' : stopped ? 'stopped' : 'failed', error);
        if (running.delete(attempts)) numbers.set(event, attempts.length);
        if (type === 'stepCompleted' && waitFors.has(step) && !signalled.has(step)) fellBack.add(step);
        break;
      case 'takenOver':
        // A worker that declares the execution stuck runs nothing.
        takeOver(running, at, events[index + 1]?.type === 'stuck' ? count - 1 : count);
        break;
      case 'stuck':
        interrupt(running, at);
        break;
      case 'resumed':
        restart(running, at);
        passes.clear();
        break;
      case 'signalled':
        signalled.add(step);
    }
  }
  return { forward, undoing, numbers, signalled, fellBack };
}

function containersOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

function end(attempts: Attempt[], at: number, outcome: Attempt['outcome'], error?: ErrorBody): void {
  const last = attempts.at(-1);
  if (last && !last.outcome)
    Object.assign(last, { start: Math.min(last.start, at), end: at, outcome, error, isAwaited: false });
}

/** Only the last of several takeovers in a row has a time, so the runs between them have no length. */
function takeOver(running: Iterable<Attempt[]>, at: number, runs: number): void {
  for (let run = 0; run < runs; run++) {
    interrupt(running, at);
    restart(running, at);
  }
}

function interrupt(running: Iterable<Attempt[]>, at: number): void {
  for (const attempts of running) if (!attempts.at(-1)?.isAwaited) end(attempts, at, 'interrupted');
}

function restart(running: Iterable<Attempt[]>, at: number): void {
  for (const attempts of running) if (attempts.at(-1)?.outcome) attempts.push({ start: at });
}
