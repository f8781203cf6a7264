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

/** Tells in the masthead how fresh a screen's data is, and keeps a notice in view while it is old. */
export function Freshness({ of: { data, problem, receivedAt } }: { of: Omit<Live<unknown>, 'refresh'> }): VNode {
  const [status, text] = problem
    ? ['stuck', troubleOf(problem)]
    : data
      ? ['completed', 'Live']
      : ['running', 'Loading'];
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
