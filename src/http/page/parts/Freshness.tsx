// What the page says when it has no fresh data.
import type { VNode } from 'preact';
import { explain, isRefusal, type Problem } from '../data/api.js';
import type { Live } from '../data/useLive.js';
import { moment } from './format.js';
import { Notice, Placeholder } from './messages.js';
import { Slot } from './Slot.js';

const REFUSALS: Record<number, string> = {
  400: 'Not valid',
  401: 'You are not signed in',
  403: 'You do not have access',
  404: 'Not found',
};

const troubleOf = ({ isLate }: Problem): string => (isLate ? 'No answer' : 'Disconnected');

interface Props {
  of: Omit<Live<unknown>, 'refresh'>;
  /** What else the screen shows, by its name. Each is asked for by itself, and so may be old by itself. */
  beside?: Record<string, Pick<Live<unknown>, 'problem'>>;
}

/** Whether a problem leaves data on the screen that is old. A refusal takes it away. */
export function isOld({ problem }: Pick<Live<unknown>, 'problem'>): boolean {
  return problem !== undefined && !isRefusal(problem);
}

/** Tells in the masthead how fresh a screen's data is, and keeps a notice in view while it is old. */
export function Freshness({ of: { data, problem, receivedAt }, beside = {} }: Props): VNode {
  const old = Object.keys(data && !problem ? beside : {}).filter((name) => isOld(beside[name] ?? {}));
  const withData = old.length > 0 ? ['stuck', 'Partly live'] : ['completed', 'Live'];
  const [status, text] = problem ? ['stuck', troubleOf(problem)] : data ? withData : ['running', 'Loading'];
  return (
    <>
      <Slot name="connection">
        {!(problem && isRefusal(problem)) && (
          <span class="light" data-status={status}>
            {text}
          </span>
        )}
      </Slot>
      <Slot name="staleness">
        {problem && receivedAt !== undefined && (
          <Notice status="stuck" title={`${text}.`}>
            {explain(problem)} This is how things stood at {moment(receivedAt)}. The page keeps trying.
          </Notice>
        )}
        {old.length > 0 && (
          <Notice status="stuck" title={`The ${old.join(' and the ')} may be old.`}>
            The server does not give them. The page keeps trying.
          </Notice>
        )}
      </Slot>
    </>
  );
}

/** Stands in for data that has not come, or was refused. */
export function WithoutData({ problem }: { problem: Problem | undefined }): VNode {
  if (!problem) return <p class="loading">Loading…</p>;
  if (!isRefusal(problem)) {
    return <Placeholder title={troubleOf(problem)}>{explain(problem)} This page keeps trying.</Placeholder>;
  }
  return (
    <Placeholder title={REFUSALS[problem.status] ?? 'Refused'}>
      {explain(problem)}
      {problem.status === 401 && ' Reload this page to sign in.'}
      {problem.status === 403 && ' Sign in to this service, or ask whoever runs it.'}
    </Placeholder>
  );
}
