import { expect, it } from 'vitest';
import { ALL_ACTIONS, rig } from './rig.js';

it('knows the parameters that the document gives each route, and refuses any other before it does anything', async () => {
  const { get, send, world } = rig({ actions: ALL_ACTIONS });
  const routes = Object.entries((await get('/openapi.json')).body.paths)
    .filter(([path]) => path !== '/' && path !== '/openapi.json')
    .flatMap(([path, methods]) => Object.entries(methods).map((it) => [path.replace('{id}', 'a'), ...it]));
  expect(routes.length).toBeGreaterThan(10);

  for (const [path, method, { parameters = [] }] of routes) {
    const documented = parameters.filter((it) => it.in === 'query').map(({ name }) => name);
    const { status, body } = await send(method.toUpperCase(), `${String(path)}?stauts=stuck`);
    const [, known] = /^The query may have (.*), but has "stauts"$/.exec(body.detail);
    expect([status, known === 'no parameter' ? [] : known.split(', ').sort()]).toEqual([400, documented.sort()]);
  }
  expect(world.storeCalls).toEqual([]);
});

it.each(['owner=x', 'Status=stuck', 'statuses=', 'status=stuck&status=failed'])(
  'refuses a list by %s',
  async (query) => {
    expect((await rig().get(`/executions?${query}`)).status).toBe(400);
  },
);
