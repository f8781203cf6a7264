import type { VNode } from 'preact';
import type { ExecutionBody, StepBody } from '../../views/bodies.js';
import { isUnderWay } from '../../views/urgency.js';
import { Due } from '../parts/figures.js';
import { distance, isOverdue, number, plural } from '../parts/format.js';
import { Notice } from '../parts/messages.js';
import type { Attempts } from './attempts.js';
import { RollbackCause } from './RollbackCause.js';
import { nodesOf } from './tree.js';

const MOST = 5;

interface Props {
  execution: ExecutionBody;
  attempts: Attempts;
  signalling: (path: string) => (() => void) | undefined;
}

const sinceOf = (step: StepBody): number => step.compensationStartedAt ?? step.startedAt ?? Infinity;
const isWaiting = ({ status, wakeAt }: StepBody): boolean => status === 'waiting' || wakeAt !== undefined;

/** What an execution that is under way is at. It is as slow as the node that has taken longest, so that comes first. */
export function Waits({ execution, attempts, signalling }: Props): VNode {
  const { status, steps, cancelRequested, wakeAt, blockedBy } = execution;
  if (cancelRequested && status === 'running') {
    return (
      <Notice status="cancelled" title="A cancel was asked for.">
        A worker rolls it back once the steps that are running have stopped.
      </Notice>
    );
  }
  const open = nodesOf(steps)
    .filter((step) => !step.children && isUnderWay(step))
    .sort((one, other) => sinceOf(one) - sinceOf(other));
  const [slowest, ...others] = open.filter((step) => !isWaiting(step));
  const waits = open.filter(isWaiting);
  // Those that need a person are listed too, however many others there are.
  const forPeople = waits.filter(({ kind }) => kind === 'waitFor').slice(0, MOST);
  const listed = [...forPeople, ...waits.filter(({ kind }) => kind !== 'waitFor').slice(0, MOST)];

  const list = waits.length > 0 && (
    <ul class="waits">
      {listed.map((step) => (
        <li key={step.path}>
          <span>
            <code>{step.path}</code> <Wait step={step} attempts={attempts} />
          </span>
          {step.kind === 'waitFor' && signalling(step.path) && (
            <button class="button" aria-label={`Signal ${step.path}`} onClick={signalling(step.path)}>
              Signal
            </button>
          )}
        </li>
      ))}
      {waits.length > listed.length && <li>And at least {number(waits.length - listed.length)} more.</li>}
    </ul>
  );
  const isUndoing = status === 'compensating';
  const idle = waits.length > 0 ? 'It is waiting.' : 'No step is running.';
  const lacksWorker = !slowest && !blockedBy;
  return (
    <Notice
      status={slowest || isUndoing ? status : 'waiting'}
      title={isUndoing ? 'It is rolling back.' : slowest ? 'It is running.' : idle}
      more={list}
    >
      {isUndoing && <RollbackCause of={execution} />}
      {slowest && (
        <>
          It has been at <code>{slowest.path}</code> since <Due at={sinceOf(slowest)} />
          {others.length > 0 && `, and is at ${plural(others.length, 'other step')}`}.
        </>
      )}
      {lacksWorker && open.length === 0 && 'If that lasts, it needs a worker that has this saga, and a free slot.'}
      {lacksWorker && isOverdue(wakeAt ?? Infinity) && 'Its time has come, so it needs a worker that has this saga.'}
    </Notice>
  );
}

function Wait({ step, attempts: { forward, undoing, signalled } }: { step: StepBody; attempts: Attempts }): VNode {
  const { path, kind, status, wakeAt } = step;
  const due = wakeAt !== undefined && <Due at={wakeAt} />;
  if (kind === 'step') {
    const isUndoing = status === 'compensating';
    const counted = (isUndoing ? step.compensationAttempts : step.attempts) ?? 1;
    const next = Math.max(counted, (isUndoing ? undoing : forward).get(path)?.length ?? 0);
    return (
      <>
        {isUndoing ? 'could not be undone yet' : 'has failed so far'}. Attempt {next} is due at {due}.
      </>
    );
  }
  if (kind === 'sleep') return <>sleeps{due && [' until ', due]}.</>;
  if (signalled.has(path)) return <>has had its signal, which a worker has yet to take.</>;
  const deed = kind === 'waitFor' ? 'waits for a signal' : 'checks until it gets an answer';
  return (
    <>
      {deed}, {due ? ['with a deadline at ', due] : 'with no deadline'}. It began {distance(sinceOf(step))}.
    </>
  );
}
