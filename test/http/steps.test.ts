import { defineSaga } from 'rxjs-juggle';
import { memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { ALL_ACTIONS, eventually, rig } from './rig.js';
import { fleet, release } from './trees.js';

const names = ({ body }) => body.steps.map(({ name }) => name).join();

describe('the children of a container', () => {
  async function rolledBack(config) {
    const api = rig({ sagas: [fleet], ...config });
    await api.run('fleet', 'a', 'stuck', { input: { count: 300, fails: 280, sticks: 150 }, owner: 'alice' });
    return (query, headers) => api.get(`/executions/a/steps?${query}`, headers);
  }

  it('are all reached, in their order: by paging, by number and by status', async () => {
    const steps = await rolledBack();
    const first = await steps('path=replicas&limit=200');
    const second = await steps(`path=replicas&limit=200&cursor=${first.body.cursor}`);
    expect([`${names(first)},${names(second)}`, second.body.cursor]).toEqual([
      [...Array(300).keys()].join(),
      undefined,
    ]);
    expect(names(await steps('path=replicas&cursor=149&limit=2'))).toBe('149,150');
    const troubled = (await steps('path=replicas&status=failed,compensationFailed')).body.steps;
    expect(troubled.filter(({ stopped }) => !stopped).map(({ name }) => name)).toEqual(['150', '280']);
    const undone = await steps('path=replicas&status=compensated&cursor=149&limit=2');
    expect([names(undone), undone.body.cursor]).toEqual(['149,151', '152']);
    expect([names(await steps('')), names(await steps('path=replicas/150'))]).toEqual(['replicas', 'create']);
  });

  it('have messages only through present, and are refused as the execution is', async () => {
    const steps = await rolledBack({
      authorize: ({ headers }) => ({ owner: headers.get('user') ?? 'alice' }),
      present: (execution, { headers }) => (headers.has('full') ? execution : undefined),
    });
    const errorOf = async (headers) => (await steps('path=replicas/280', headers)).body.steps[0].error;
    expect([await errorOf(), (await errorOf({ full: '1' })).message]).toEqual([
      { name: 'TypeError' },
      'secret failure',
    ]);
    const refused = [
      ['path=replicas', { user: 'bob' }],
      ['path=replicas/300'],
      ['path=rep'],
      ['status=done'],
      ['cursor=-1'],
    ];
    const statuses = await Promise.all(refused.map(async (request) => (await steps(...request)).status));
    expect(statuses).toEqual([404, 404, 404, 400, 400]);
  });
});

describe('a definition', () => {
  it('tells which steps are irreversible or have a compensation, before they start', async () => {
    const execute = () => {};
    const saga = defineSaga('job')
      .step('a', { execute, compensate: execute })
      .step('b', { execute, irreversible: true });
    const { get, engine } = rig({ sagas: [saga] });
    await engine.submit('job', 0, { id: 'a' });
    const { steps } = (await get('/executions/a')).body;
    expect(steps.map(({ undoable, irreversible }) => [undoable, irreversible])).toEqual([
      [true, undefined],
      [false, true],
    ]);
  });

  it('tells what a signal takes, if its validator can', async () => {
    const dated = defineSaga('dated').waitFor('when', { schema: z.date() });
    const { get, engine } = rig({ sagas: [release, dated], actions: ALL_ACTIONS });
    for (const saga of ['release', 'dated']) await engine.submit(saga, 0, { id: saga });
    const form = async (id, path) => (await get(`/executions/${id}/signal?path=${path}`)).body;
    expect(await form('release', 'approval')).toMatchObject({ checked: true, schema: { required: ['by'] } });
    expect([await form('release', 'signOff'), await form('dated', 'when')]).toEqual([
      { checked: false },
      { checked: true },
    ]);
    expect((await form('release', 'soak')).detail).toContain('a waitFor of saga');
  });

  it('is needed only to signal and to rerun, and a server that lacks it says so', async () => {
    const store = memoryStore();
    const { engine } = rig({ store, sagas: [release] });
    for (const id of 'ab') await engine.submit('release', 0, { id });
    const { get, post } = rig({ store, actions: ALL_ACTIONS });
    const answers = [
      await get('/executions/a/steps'),
      await post('/pause', { saga: 'release' }),
      await post('/executions/a/cancel'),
      await post('/executions/b/force-discard'),
      await post('/executions/b/signal', { path: 'signOff' }),
      await get('/executions/b/signal?path=signOff'),
      await post('/executions/a/rerun'),
    ];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 202, 202, 422, 422, 422]);
    for (const { body } of answers.slice(4)) expect(body.detail).toMatch(/no definition of .*"release"/);
    expect((await get('/sagas')).body.paused).toEqual(['release']);
  });
});

it('reads next to nothing of a long log for a refusal, a page of history or a signal, and lists none of its nodes', async () => {
  const store = memoryStore();
  const wide = defineSaga('wide').each('e', {
    saga: defineSaga('child').waitFor('w', {}),
    items: () => Array(2_000).fill(0),
    maxConcurrent: 2_000,
  });
  const elsewhere = rig({ store, sagas: [wide] });
  await elsewhere.engine.submit('wide', 0, { id: 'a' });
  const worker = elsewhere.work();
  await eventually(async () => expect((await elsewhere.engine.get('a')).waitingFor).toHaveLength(2_000));
  worker.unsubscribe();

  let records = 0;
  const read = async (ranges) => {
    const found = await store.read(ranges);
    for (const stored of found) records += stored.records.length;
    return found;
  };
  const authorize = ({ headers }) => !headers.has('user');
  const { get, post, engine } = rig({ store: { ...store, read }, sagas: [wide], actions: ['signal'], authorize });
  await get('/executions/a');
  expect(records).toBeGreaterThan(6_000);

  records = 0;
  const { get: whole } = engine;
  const costly = { get: () => expect.unreachable() };
  engine.get = async (id) =>
    Object.defineProperties(await whole(id), { steps: costly, outputs: costly, waitingFor: costly });
  const answers = [
    await get('/executions/a', { user: 'stranger' }),
    await get('/executions/a/history?limit=1'),
    await post('/executions/a/signal', { path: 'e/1500/w' }),
  ];
  expect(answers.map(({ status }) => status)).toEqual([403, 200, 202]);
  expect(records).toBeLessThan(10);
});
