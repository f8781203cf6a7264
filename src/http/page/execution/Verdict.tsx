// The answer to "why is this not moving?", or to "how did it end?".
import type { VNode } from 'preact';
import type { ExecutionBody, ListBody } from '../../views/bodies.js';
import { isUnderWay, wasStopped } from '../../views/urgency.js';
import { useLive } from '../data/useLive.js';
import { ErrorText } from '../parts/ErrorText.js';
import { plural } from '../parts/format.js';
import { Notice } from '../parts/messages.js';
import { linkTo, queryOf } from '../route.js';
import type { Attempts } from './attempts.js';
import { Leftovers } from './Leftovers.js';
import { lastErrorOf } from './lines.js';
import { Paths } from './Paths.js';
import { Pending } from './Pending.js';
import { REASONS } from './reasons.js';
import { RollbackCause } from './RollbackCause.js';
import { culpritsOf, nodesOf } from './tree.js';
import { Waits } from './Waits.js';

interface Props {
  execution: ExecutionBody;
  attempts: Attempts;
  signalling: (path: string) => (() => void) | undefined;
}

export function Verdict({ execution, attempts, signalling }: Props): VNode | null {
  switch (execution.status) {
    case 'pending':
      return ['pause', 'definition'].includes(execution.blockedBy?.type ?? '') ? null : (
        <Pending execution={execution} />
      );
    case 'running':
    case 'compensating':
      return <Waits execution={execution} attempts={attempts} signalling={signalling} />;
    case 'stuck':
      return <Stuck execution={execution} />;
    case 'failed':
      return <Failed execution={execution} />;
    case 'cancelled':
      return <Cancelled execution={execution} attempts={attempts} />;
    case 'discarded':
      return <Discarded execution={execution} />;
    default:
      return null;
  }
}

type Of = Pick<Props, 'execution'>;

function Stuck({ execution }: Of): VNode {
  const { reason, error, partition, steps } = execution;
  const leaves = nodesOf(steps).filter(({ children }) => !children);
  const notUndone = leaves.filter(({ status }) => status === 'compensationFailed');
  // What crashes its workers, or cannot be stored, has not failed. It is still under way.
  const interrupted = leaves.filter((step) => isUnderWay(step) && (step.kind === 'step' || step.kind === 'poll'));
  const culprits = [notUndone, culpritsOf(steps), interrupted].find(({ length }) => length > 0) ?? [];
  const more = [error && <ErrorText of={error} />, partition && <HeldBack partition={partition} />];
  return (
    <Notice status="stuck" title="This execution needs you." more={more}>
      {REASONS[reason ?? '']?.remedy ?? reason}{' '}
      {culprits.length > 0 && (
        <>
          Look at <Paths of={culprits} />.{' '}
        </>
      )}
      {notUndone.length > 0 && execution.cancellable && <RollbackCause of={execution} />}
    </Notice>
  );
}

const MOST_HELD = 50;

function HeldBack({ partition }: { partition: string }): VNode {
  const filters = { partition, status: 'pending' };
  const { data } = useLive<ListBody>(`executions${queryOf({ ...filters, limit: MOST_HELD, brief: true })}`);
  const held = data?.executions.length;
  return (
    <p>
      It holds back{' '}
      {held ? (
        <a href={linkTo(filters)}>
          {data?.cursor && 'more than '}
          {plural(held, 'execution')}
        </a>
      ) : (
        'any later execution'
      )}{' '}
      of the partition <code>{partition}</code>.
    </p>
  );
}

function Failed({ execution }: Of): VNode {
  const culprits = culpritsOf(execution.steps);
  return (
    <Notice status="failed" title="It failed." more={execution.error && <ErrorText of={execution.error} />}>
      {culprits.length > 0 && (
        <>
          The failure was in <Paths of={culprits} />.{' '}
        </>
      )}
      {rollbackText(execution)}
    </Notice>
  );
}

function Cancelled({ execution, attempts }: Omit<Props, 'signalling'>): VNode {
  const failing = nodesOf(execution.steps).flatMap((step) => {
    const error = wasStopped(step) ? lastErrorOf(step, attempts.forward.get(step.path)) : step.error;
    return error && !step.children ? [{ path: step.path, at: step.finishedAt ?? 0, error }] : [];
  });
  const [last] = failing.sort((one, other) => other.at - one.at);
  const more = last && (
    <>
      <p>
        <code>{last.path}</code> had been failing. Its last error:
      </p>
      <ErrorText of={last.error} />
    </>
  );
  const title = execution.startedAt === undefined ? 'It was cancelled before it started.' : 'It was cancelled.';
  return (
    <Notice status="cancelled" title={title} more={more}>
      {rollbackText(execution)}
    </Notice>
  );
}

function rollbackText({ steps }: ExecutionBody): string {
  const wasUndone = nodesOf(steps).some(({ kind, status }) => kind === 'step' && status === 'compensated');
  return wasUndone ? 'It was rolled back, and every compensation succeeded.' : 'There was nothing to undo.';
}

function Discarded({ execution }: Of): VNode {
  const { note, error } = execution;
  const more = [
    note && <blockquote>{note}</blockquote>,
    <Leftovers of={execution} />,
    error && <ErrorText of={error} />,
  ];
  return (
    <Notice status="discarded" title="It was discarded." more={more}>
      Nothing more of it runs.
    </Notice>
  );
}
