import { takeWhile } from 'rxjs';
import { hasEnded } from '../../../operators/saga/events/Execution.js';
import { quote } from '../../../operators/support/check.js';
import { MAX_PAGE_SIZE } from '../../engine/contract/arguments.js';
import type { ExecutionSummary } from '../../engine/contract/DurableExecution.js';
import { hasSameAccess, maySee } from '../access.js';
import { eventStream, isEventSource, reconnectLater } from '../eventStream.js';
import { Problem, toProblem } from '../Problem.js';
import { MAX_HISTORY_LIMIT, PAGE_PARAMETERS, readChildrenQuery, readPageOptions, readParameter } from '../query.js';
import { json, respond } from '../responses.js';
import type { EventBody, HistoryBody, StepsBody } from '../views/bodies.js';
import { childrenAt, pageOf } from '../views/children.js';
import { eventView } from '../views/history.js';
import type { Parts, Route } from './Route.js';

/** The routes that read one execution. */
export function executionRoutes({ engine, access, presenter, report }: Parts): Route[] {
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

  async function steps(request: Request, id: string): Promise<Response> {
    const path = readParameter(request, 'path');
    const query = readChildrenQuery(request);
    const [execution, caller] = await access.open(request, { type: 'read', id });
    const children = path === undefined ? execution.steps : childrenAt(execution.steps, path);
    if (!children) throw new Problem(404, `Execution ${id} has no node at ${quote(path ?? '')}`);
    const page = pageOf(children, query);
    return json({ ...page, steps: await presenter.steps(execution, page.steps, caller) } satisfies StepsBody);
  }

  return [
    { method: 'GET', path: '/executions/:id', answer: read },
    { method: 'GET', path: '/executions/:id/events', answer: events },
    { method: 'GET', path: '/executions/:id/history', parameters: PAGE_PARAMETERS, answer: history },
    { method: 'GET', path: '/executions/:id/steps', parameters: ['path', 'status', ...PAGE_PARAMETERS], answer: steps },
  ];
}

/** It tells endings apart, since an execution that is resumed may end stuck once more. */
function eventId({ status, finishedAt }: ExecutionSummary): string {
  return finishedAt === undefined ? status : `${status}-${finishedAt}`;
}
