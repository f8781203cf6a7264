import { takeWhile } from 'rxjs';
import { ConflictError } from '../../../operators/saga/events/ConflictError.js';
import { hasEnded } from '../../../operators/saga/events/Execution.js';
import { MAX_PAGE_SIZE } from '../../engine/contract/arguments.js';
import type { DurableExecution, ExecutionSummary } from '../../engine/contract/DurableExecution.js';
import { type Caller, hasSameAccess, maySee } from '../access.js';
import { eventStream, isEventSource, reconnectLater } from '../eventStream.js';
import { ownedId } from '../ownedId.js';
import { Problem, toProblem } from '../Problem.js';
import {
  MAX_HISTORY_LIMIT,
  PAGE_PARAMETERS,
  readDiscard,
  readPageOptions,
  readSignal,
  readSubmission,
  requireJson,
} from '../requests.js';
import { json, respond } from '../responses.js';
import type { EventBody, HistoryBody } from '../views/bodies.js';
import { eventView } from '../views/history.js';
import type { Parts, Route } from './Route.js';

/** The routes that concern one execution. */
export function executionRoutes({ engine, access, presenter, base, report }: Parts): Route[] {
  async function accepted(execution: DurableExecution, caller: Caller): Promise<Response> {
    const location = `${base}/executions/${encodeURIComponent(execution.id)}`;
    return json(await presenter.whole(execution, caller), 202, { location });
  }

  async function submit(request: Request): Promise<Response> {
    const { saga, input, id: given } = await readSubmission(request);
    const caller = await access.admit(request, { type: 'submit', saga, id: given, input });
    const { owner, partition, priority } = caller;
    const id = given === undefined || owner === undefined ? given : await ownedId(owner, given);
    const execution = await engine.submit(saga, input, { id, owner, partition, priority }).catch((error: unknown) => {
      // The engine's message says which of the three differs, and so tells of an execution that may be another's.
      if (!(error instanceof ConflictError)) throw error;
      throw new Problem(409, `The id ${given} is taken by an execution with another saga, input or owner`);
    });
    return accepted(execution, caller);
  }

  async function read(request: Request, id: string): Promise<Response> {
    return json(await presenter.whole(...(await access.open(request, { type: 'read', id }))));
  }

  async function events(request: Request, id: string): Promise<Response> {
    try {
      return await openStream(request, id);
    } catch (error) {
      // An EventSource gives up for good at any status but 200.
      if (!isEventSource(request) || toProblem(error).status !== 503) throw error;
      report(error, request);
      return reconnectLater();
    }
  }

  async function openStream(request: Request, id: string): Promise<Response> {
    const [opened] = await access.glance(request, { type: 'read', id });
    // An EventSource reconnects whenever a stream ends, until it gets a 204.
    if (hasEnded(opened.status) && request.headers.get('last-event-id') === eventId(opened)) return respond(null, 204);

    // A stream may be open for days, so its closures must not hold the execution, and with it the input.
    const { owner, saga } = opened;
    const snapshots = engine.watch(id).pipe(takeWhile((now) => hasSameAccess({ owner, saga }, now)));
    return eventStream(snapshots, request.signal, {
      admit: () =>
        access.admit(request, { type: 'read', id, saga }).then(
          (caller) => (maySee(caller, { owner }) ? caller : undefined),
          () => undefined,
        ),
      toEvent: async (execution, caller) => ({
        id: eventId(execution),
        data: await presenter.whole(execution, caller),
      }),
    });
  }

  async function history(request: Request, id: string): Promise<Response> {
    const { limit, cursor: from } = readPageOptions(request, MAX_HISTORY_LIMIT);
    await access.glance(request, { type: 'read', id });
    const events: EventBody[] = [];
    let cursor = from;
    do {
      const page = await engine.history(id, { limit: limit && Math.min(limit - events.length, MAX_PAGE_SIZE), cursor });
      events.push(...page.events.map(eventView));
      ({ cursor } = page);
    } while (cursor && limit && events.length < limit);
    return json({ events, cursor } satisfies HistoryBody);
  }

  const control = (type: 'cancel' | 'resume') => async (request: Request, id: string) => {
    requireJson(request);
    const [, caller] = await access.open(request, { type, id });
    return accepted(await engine[type](id), caller);
  };

  async function signal(request: Request, id: string): Promise<Response> {
    const { path, value } = await readSignal(request);
    const [before, caller] = await access.open(request, { type: 'signal', id, path });
    await engine.signal(id, path, value);
    // The signal is stored, so a failure to read must not pass for its refusal.
    const after = await engine.get(id).catch(() => undefined);
    return accepted(after && hasSameAccess(before, after) ? after : before, caller);
  }

  async function discard(request: Request, id: string): Promise<Response> {
    const options = await readDiscard(request);
    const [, caller] = await access.open(request, { type: 'discard', id });
    return accepted(await engine.discard(id, options), caller);
  }

  return [
    { method: 'POST', path: '/executions', answer: submit },
    { method: 'GET', path: '/executions/:id', answer: read },
    { method: 'GET', path: '/executions/:id/events', answer: events },
    { method: 'GET', path: '/executions/:id/history', parameters: PAGE_PARAMETERS, answer: history },
    { method: 'POST', path: '/executions/:id/cancel', answer: control('cancel') },
    { method: 'POST', path: '/executions/:id/resume', answer: control('resume') },
    { method: 'POST', path: '/executions/:id/signal', answer: signal, needs: 'signal' },
    { method: 'POST', path: '/executions/:id/discard', answer: discard, needs: 'discard' },
  ];
}

/** It tells endings apart, since an execution that is resumed may end stuck once more. */
function eventId({ status, finishedAt }: ExecutionSummary): string {
  return finishedAt === undefined ? status : `${status}-${finishedAt}`;
}
