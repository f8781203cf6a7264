import { FILTER_PARAMETERS, PAGE_PARAMETERS, readFilter, readFlag, readPageOptions } from '../query.js';
import { json } from '../responses.js';
import type { CountsBody, ListBody, SummaryBody } from '../views/bodies.js';
import type { Caller } from '../access.js';
import { blockerView, summaryView } from '../views/execution.js';
import type { Parts, Route } from './Route.js';

/** The routes that list and count executions. */
export function overviewRoutes({ engine, insight, access, presenter }: Parts): Route[] {
  async function list(request: Request): Promise<Response> {
    const options = { ...readFilter(request), ...readPageOptions(request) };
    const isBrief = readFlag(request, 'brief');
    const caller = await access.admit(request, { type: 'list', saga: options.saga });

    // Only the engine can make a cursor, so a page that proves too large is listed again, as long as what fitted.
    for (let { limit } = options; ;) {
      const { executions, cursor, newerCursor } = await engine.list({ ...options, limit, owner: caller.owner });
      const views = isBrief ? executions.map((it) => summaryView(it)) : await presenter.fitting(executions, caller);
      if (views.length === executions.length)
        return json({ executions: await withBlockers(views, caller), cursor, newerCursor } satisfies ListBody);
      limit = views.length;
    }
  }

  async function withBlockers(views: SummaryBody[], caller: Caller): Promise<SummaryBody[]> {
    if (views.every(({ finishedAt }) => finishedAt !== undefined)) return views;
    const blockers = await insight.blockersOf(views.map(({ id }) => id));
    return views.map((view, index) => ({ ...view, blockedBy: blockerView(blockers[index], caller) }));
  }

  async function counts(request: Request): Promise<Response> {
    const given = readFilter(request);
    const { owner } = await access.admit(request, { type: 'list', saga: given.saga });
    const filter = { ...given, owner };
    const [byStatus, waiting] = await Promise.all([
      engine.count(filter),
      filter.waitingForSignal === false ? undefined : engine.count({ ...filter, waitingForSignal: true }),
    ]);
    const waitingForSignal = Object.values(waiting ?? {}).reduce((sum: number, count) => sum + Number(count), 0);
    return json({ ...byStatus, waitingForSignal } satisfies CountsBody);
  }

  return [
    {
      method: 'GET',
      path: '/executions',
      parameters: [...FILTER_PARAMETERS, ...PAGE_PARAMETERS, 'brief'],
      answer: list,
    },
    { method: 'GET', path: '/counts', parameters: FILTER_PARAMETERS, answer: counts },
  ];
}
