import type { Schedule } from '../../engine/contract/Schedule.js';
import { type Caller, maySee } from '../access.js';
import { PAGE_PARAMETERS, readPageOptions } from '../query.js';
import { readPause } from '../requests.js';
import { json } from '../responses.js';
import type { SagasBody, ScheduleBody, SchedulesBody } from '../views/bodies.js';
import { limitView, scheduleView } from '../views/settings.js';
import type { Parts, Route } from './Route.js';

/** The routes that concern sagas, and what starts their executions or holds them back. */
export function settingRoutes({ engine, access }: Parts): Route[] {
  async function sagas(request: Request): Promise<Response> {
    const { owner } = await access.admit(request, { type: 'list' });
    const paused = (await engine.limits()).filter((limit) => limit.paused).map(({ saga }) => saga);
    const names: string[] = [];
    for (const saga of new Set([...engine.sagaNames, ...paused])) {
      // An owner learns no name that its own list would not show.
      if (owner === undefined || (await engine.list({ saga, owner, limit: 1 })).executions.length > 0) names.push(saga);
    }
    return json({ sagas: names, paused: paused.filter((saga) => names.includes(saga)) } satisfies SagasBody);
  }

  const pause = (call: 'pause' | 'unpause') => async (request: Request) => {
    const { saga } = await readPause(request);
    await access.admit(request, { type: 'pause', saga });
    await engine[call](saga);
    return json({ saga, paused: call === 'pause' });
  };

  async function schedules(request: Request): Promise<Response> {
    const options = readPageOptions(request);
    const caller = await access.admit(request, { type: 'schedules' });
    const page = await engine.schedules({ ...options, owner: caller.owner });
    const views = [];
    for (const schedule of page.schedules) views.push(scheduleView(schedule, await lastOf(schedule, caller)));
    return json({ schedules: views, cursor: page.cursor } satisfies SchedulesBody);
  }

  /** A schedule may have changed hands since its last tick. What cannot be checked is withheld, and fails no answer. */
  async function lastOf(
    { lastExecutionId: id }: Schedule,
    caller: Caller,
  ): Promise<Pick<ScheduleBody, 'lastExecutionId' | 'lastStatus'>> {
    const last = id === undefined ? undefined : await engine.get(id).catch(() => undefined);
    return maySee(caller, last ?? {}) ? { lastExecutionId: id, lastStatus: last?.status } : {};
  }

  async function limits(request: Request): Promise<Response> {
    await access.admit(request, { type: 'limits' });
    const views = [];
    for (const limit of await engine.limits()) views.push(limitView(limit, await engine.count({ saga: limit.saga })));
    return json({ limits: views });
  }

  return [
    { method: 'GET', path: '/sagas', answer: sagas },
    { method: 'POST', path: '/pause', answer: pause('pause'), needs: 'pause' },
    { method: 'POST', path: '/unpause', answer: pause('unpause'), needs: 'pause' },
    { method: 'GET', path: '/schedules', parameters: PAGE_PARAMETERS, answer: schedules, needs: 'schedules' },
    { method: 'GET', path: '/limits', answer: limits, needs: 'limits' },
  ];
}
