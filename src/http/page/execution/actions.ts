// What can be done to an execution: when, in which words, and how to tell afterwards that it was done.
import type { ExecutionBody } from '../../views/bodies.js';
import { OPTIONAL_ACTIONS } from '../data/api.js';
import { nodesOf } from './tree.js';

export type ActionName = 'signal' | 'cancel' | 'discard' | 'resume';

/** An action, with what has been typed for it. */
export interface Request {
  readonly action: ActionName;
  readonly path?: string;
  /** A signal's value as JSON, or a discard's note. */
  readonly text?: string;
}

interface Action {
  readonly button: string;
  readonly busy: string;
  readonly question: string;
  readonly confirm: string;
  readonly isPossible: (execution: ExecutionBody) => boolean;
  readonly hasHappened: (now: ExecutionBody, before: ExecutionBody, request: Request) => boolean;
}

export const ACTIONS: Record<ActionName, Action> = {
  signal: {
    button: 'Signal',
    busy: 'Sending…',
    question: 'Send a signal',
    confirm: 'Send it',
    isPossible: (execution) =>
      OPTIONAL_ACTIONS.has('signal') && goesForward(execution) && signalPathsOf(execution).length > 0,
    hasHappened: ({ steps }, _, { path }) =>
      nodesOf(steps).some((step) => step.path === path && step.status === 'completed'),
  },
  cancel: {
    button: 'Cancel',
    busy: 'Cancelling…',
    question: 'Cancel this execution?',
    confirm: 'Cancel it',
    isPossible: ({ status, cancelRequested, cancellable }) =>
      (status === 'pending' || status === 'running') && cancellable && !cancelRequested,
    hasHappened: ({ cancelRequested }) => cancelRequested,
  },
  discard: {
    button: 'Discard',
    busy: 'Discarding…',
    question: 'Discard this execution?',
    confirm: 'Discard it',
    isPossible: ({ status }) => OPTIONAL_ACTIONS.has('discard') && status === 'stuck',
    hasHappened: ({ status }) => status === 'discarded',
  },
  resume: {
    button: 'Resume',
    busy: 'Resuming…',
    question: 'Resume this execution?',
    confirm: 'Resume it',
    isPossible: ({ status }) => status === 'stuck',
    hasHappened: (now, before) => now.finishedAt !== before.finishedAt,
  },
};

function goesForward({ status, reason, cancelRequested }: ExecutionBody): boolean {
  if (status === 'stuck') return reason !== 'compensationFailed' && !cancelRequested;
  return (status === 'pending' || status === 'running') && !cancelRequested;
}

/** The `waitFor`s that are open, and then those still to come, which keep a signal that is early. */
export function signalPathsOf({ waitingFor = [], steps }: ExecutionBody): string[] {
  const toCome = nodesOf(steps).filter(({ kind, status }) => kind === 'waitFor' && status === 'pending');
  return [...waitingFor, ...toCome.map(({ path }) => path)];
}

/** Throws a `SyntaxError` if a signal's value is not JSON. */
export function bodyOf({ action, path, text = '' }: Request): object {
  const isBlank = text.trim() === '';
  if (action === 'signal') return { path, value: isBlank ? undefined : (JSON.parse(text) as unknown) };
  return { note: isBlank ? undefined : text };
}
