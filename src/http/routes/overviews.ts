import {
  LIST_PARAMETERS,
  PAGE_PARAMETERS,
  readFlag,
  readListOptions,
  readPageOptions,
  readParameter,
} from '../requests.js';
import { json } from '../responses.js';
import type { ListBody } from '../views/bodies.js';
import { summaryView } from '../views/execution.js';
import { limitView, scheduleView } from '../views/settings.js';
import type { Parts, Route } from './Route.js';

/** The routes that concern many executions, and what starts them or holds them back. */
export function overviewRoutes({ engine, access, presenter }: Parts): Route[] {
  async function list(request: Request): Promise<Response> {
    const options = readListOptions(request);
    const isBrief = readFlag(request, 'brief');
    const caller = await access.admit(request, { type: 'list', saga: options.saga });

    // Only the engine can make a cursor, so a page that proves too large is listed again, as long as what fitted.
    for (let { limit } = options; ;) {
      const { executions, cursor, newerCursor } = await engine.list({ ...options, limit, owner: caller.owner });
      const views = isBrief ? executions.map((it) => summaryView(it)) : await presenter.fitting(executions, caller);
      if (views.length === executions.length)
        return json({ executions: views, cursor, newerCursor } satisfies ListBody);
      limit = views.length;
    }
  }

  async function counts(request: Request): Promise<Response> {
    const saga = readParameter(request, 'saga');
    const { owner } = await access.admit(request, { type: 'list', saga });
    return json(await engine.count({ saga, owner }));
  }

  async function sagas(request: Request): Promise<Response> {
    const { owner } = await access.admit(request, { type: 'list' });
    const names: string[] = [];
    for (const saga of engine.sagaNames) {
      // An owner learns no name that its own list would not show.
      if (owner === undefined || (await engine.list({ saga, owner, limit: 1 })).executions.length > 0) names.push(saga);
    }
    return json({ sagas: names });
  }

  async function schedules(request: Request): Promise<Response> {
    const options = readPageOptions(request);
    const caller = await access.admit(request, { type: 'schedules' });
    const page = await engine.schedules({ ...options, owner: caller.owner });
    const views = [];
    for (const schedule of page.schedules) {
      // A schedule may have changed hands since its last tick.
      views.push(scheduleView(schedule, await presenter.visibleId(schedule.lastExecutionId, caller)));
    }
    return json({ schedules: views, cursor: page.cursor });
  }

  async function limits(request: Request): Promise<Response> {
    await access.admit(request, { type: 'limits' });
    const views = [];
    for (const limit of await engine.limits()) views.push(limitView(limit, await engine.count({ saga: limit.saga })));
    return json({ limits: views });
  }

  return [
    { method: 'GET', path: '/executions', parameters: [...LIST_PARAMETERS, 'brief'], answer: list },
    { method: 'GET', path: '/counts', parameters: ['saga'], answer: counts },
    { method: 'GET', path: '/sagas', answer: sagas },
    { method: 'GET', path: '/schedules', parameters: PAGE_PARAMETERS, answer: schedules, needs: 'schedules' },
    { method: 'GET', path: '/limits', answer: limits, needs: 'limits' },
  ];
}
