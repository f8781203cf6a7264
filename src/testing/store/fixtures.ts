// The arguments of a store's calls, with defaults.
import { type ExecutionStatus, hasEnded } from '../../../operators/saga/events/Execution.js';
import type {
  Append,
  ClaimRequest,
  Definition,
  NewExecution,
  Park,
  ScheduleContent,
  SignalMessage,
  StoredSummary,
} from '../../engine/store/Store.js';

/** A span that outlasts any rule. */
export const LONG = 3_600_000;
/** A span that is over once `expire` has resolved. */
export const BRIEF = 0.5;
/** A limit that is never reached. */
export const ALL: number = Number.MAX_SAFE_INTEGER;
/** Text that a store may take for something else. */
export const ODD_TEXT = ` '";\\ $1 %_ {"a"}\n é🦄 `;

export function summary(status: ExecutionStatus, rest: Partial<StoredSummary> = {}): StoredSummary {
  const ended = hasEnded(status);
  const finishedAt = ended ? 1_000 : undefined;
  return { status, cancellable: !ended, finishedAt, waitingForSignal: false, detail: `is ${status}`, ...rest };
}

export function execution(id: string, rest: Partial<NewExecution> = {}): NewExecution {
  const identity = { id, saga: 'order', version: 1, owner: undefined, partition: undefined, labels: undefined };
  return { ...identity, createdAt: 500, priority: 0, record: `${id} queued`, summary: summary('pending'), ...rest };
}

export function appending(id: string, epoch: number, expectedSeq: number, rest: Partial<Append> = {}): Append {
  const content = { records: [`record ${expectedSeq}`], summary: summary('running') };
  return { type: 'append', id, epoch, expectedSeq, unlessCancelled: false, ...content, ...rest };
}

export function parking(id: string, epoch: number, expectedSeq: number, rest: Partial<Park> = {}): Park {
  return { type: 'park', id, epoch, expectedSeq, wakeIn: LONG, signalsSeen: 0, unlessCancelled: false, ...rest };
}

export function signalling(id: string, path: string, rest: Partial<SignalMessage> = {}): SignalMessage {
  return { type: 'signal', id, path, value: `for ${path}`, seenSeq: 1, maxSize: ALL, ...rest };
}

export function scheduleContent(rest: Partial<ScheduleContent> = {}): ScheduleContent {
  const texts = { timing: 'hourly', detail: 'an input' };
  return { saga: 'order', owner: undefined, nextAt: 1_000, lastExecution: undefined, ...texts, ...rest };
}

export function definition(name: string, version = 1, shape = 'plain'): Definition {
  return { name, version, shape };
}

export function request(rest: Partial<ClaimRequest> = {}): ClaimRequest {
  const sagas = [definition('order')];
  return { worker: 'first', sagas, limit: 100, lease: LONG, except: [], suspects: 1, maxSize: ALL, ...rest };
}

export function idsOf(executions: readonly { readonly id: string }[]): string[] {
  return executions.map(({ id }) => id);
}

export function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${String(index).padStart(5, '0')}`);
}
