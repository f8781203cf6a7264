import { defineSaga } from 'rxjs-juggle';
import { aesGcm, createEngine, memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { ALL_ACTIONS, eventually, rig } from './rig.js';
import { fleet } from './trees.js';

const byHeader = (request) => !request.headers.has('user') || { owner: request.headers.get('user') };
const as = (user) => ({ user });
const operated = (config) => rig({ actions: ALL_ACTIONS, authorize: byHeader, ...config });
const ids = ({ body }) => body.executions.map(({ id }) => id).join('');
const yearly = { cron: '@yearly', saga: 'echo', input: 'secret' };

const optionalRoutes = ({ get, post }) =>
  Promise.all([
    post('/executions/a/signal', { path: 'approval', value: 1 }),
    post('/executions/a/discard'),
    post('/executions/a/force-discard'),
    post('/executions/a/rerun'),
    post('/pause', { saga: 'echo' }),
    post('/unpause', { saga: 'echo' }),
    post('/bulk?saga=echo', { action: 'resume' }),
    get('/schedules'),
    get('/limits'),
  ]);

describe('an optional action', () => {
  it('is neither served nor described unless it is named', async () => {
    const api = rig({ actions: ['limits'] });
    await api.run('fragile', 'a', 'stuck');
    expect((await optionalRoutes(api)).map(({ status }) => status)).toEqual([...Array(8).fill(404), 200]);
    expect(Object.keys((await api.get('/openapi.json')).body.paths).join()).not.toMatch(
      /signal|discard|rerun|pause|bulk|schedules/,
    );
    expect((await api.engine.get('a')).status).toBe('stuck');
  });

  it('is put to authorize under its own name, and the new reads under the old ones', async () => {
    const asked = [];
    const api = operated({ authorize: (_, action) => void asked.push(action) });
    await api.run('fragile', 'a', 'stuck');
    const answers = await optionalRoutes(api);
    for (const path of ['/executions/a/history', '/counts?saga=echo', '/sagas']) answers.push(await api.get(path));
    expect(answers.map(({ status }) => status)).toEqual(Array(12).fill(403));
    // A refusal is asked about again without the saga, as a missing execution would be.
    expect(new Set(asked.filter(({ id, saga }) => !id || saga))).toEqual(
      new Set([
        { type: 'signal', saga: 'fragile', id: 'a', path: 'approval' },
        { type: 'discard', saga: 'fragile', id: 'a' },
        { type: 'forceDiscard', saga: 'fragile', id: 'a' },
        { type: 'rerun', saga: 'fragile', id: 'a' },
        { type: 'pause', saga: 'echo' },
        { type: 'pause', saga: 'echo' },
        { type: 'bulk', saga: 'echo' },
        { type: 'schedules' },
        { type: 'limits' },
        { type: 'read', saga: 'fragile', id: 'a' },
        { type: 'list', saga: 'echo' },
        { type: 'list' },
      ]),
    );
  });
});

describe('a discard', () => {
  it('ends a stuck execution, whose note is sent only through present', async () => {
    const { post, get, run } = operated({ present: (execution, { method }) => (method === 'GET' ? execution : {}) });
    await run('fragile', 'a', 'stuck');
    const { status, body } = await post('/executions/a/discard', { note: 'secret' });
    expect([status, body.status, body.note]).toEqual([202, 'discarded', undefined]);
    expect((await get('/executions/a')).body.note).toBe('secret');
    expect(ids(await get('/executions?status=discarded'))).toBe('a');
  });

  it.each([
    ['no body', 'a', undefined, {}, 202],
    ['a note that is no text', 'a', '{"note":1}', {}, 400],
    ['another field', 'a', '{"force":true}', {}, 400],
    ['a form', 'a', '{}', { 'content-type': 'text/plain' }, 415],
    ["another's execution", 'a', '{}', as('bob'), 404],
    ['one that is not stuck', 'b', '{}', {}, 409],
  ])('with %s is answered as it should be', async (_, id, body, headers, status) => {
    const { postRaw, run, engine } = operated();
    await run('fragile', 'a', 'stuck');
    await engine.submit('echo', 0, { id: 'b' });
    expect((await postRaw(`/executions/${id}/discard`, body, headers)).status).toBe(status);
    expect((await engine.count()).discarded).toBe(status === 202 ? 1 : 0);
  });
});

describe('a history', () => {
  it('is paged, and holds no value, message or note, whatever present would give', async () => {
    const { get, run, engine } = operated({ present: (execution) => execution });
    await run('fragile', 'a', 'stuck', { owner: 'alice' });
    await engine.discard('a', { note: 'secret' });
    const first = (await get('/executions/a/history?limit=4')).body;
    const rest = (await get(`/executions/a/history?limit=1000&cursor=${first.cursor}`)).body;
    expect([...first.events, ...rest.events]).toEqual((await get('/executions/a/history')).body.events);
    expect(first.events.map(({ type }) => type)).toEqual(['queued', 'started', 'stepStarted', 'stepCompleted']);
    expect(rest.events).toContainEqual(
      expect.objectContaining({ step: 'break', attempt: 3, error: { name: 'TypeError' } }),
    );
    expect([rest.events.at(-1).type, rest.cursor]).toEqual(['discarded', undefined]);
    expect(JSON.stringify([first, rest])).not.toContain('secret');

    expect((await get('/executions/a/history', as('bob'))).status).toBe(404);
    for (const query of ['limit=10001', 'cursor=x'])
      expect((await get(`/executions/a/history?${query}`)).status).toBe(400);
  });

  it("has pages longer than the engine's, in which no event is lost or repeated", async () => {
    const { get, run } = operated({ sagas: [fleet] });
    await run('fleet', 'a', 'completed', { input: { count: 300 } });
    const first = (await get('/executions/a/history?limit=1100')).body;
    const rest = (await get(`/executions/a/history?limit=10000&cursor=${first.cursor}`)).body;
    expect([first.events.length, rest.cursor]).toEqual([1_100, undefined]);
    const created = [...first.events, ...rest.events].filter(
      ({ type, step }) => type === 'stepCompleted' && step.endsWith('/create'),
    );
    expect([created.length, new Set(created.map(({ step }) => step)).size]).toEqual([300, 300]);
  });
});

describe('a list', () => {
  it('is filtered by partition, and pages back', async () => {
    const { get, engine } = operated();
    for (const id of 'abcdef') await engine.submit('echo', 0, { id, partition: id === 'c' ? 'q' : 'p' });
    const page = (cursor = '') => get(`/executions?partition=p&limit=2&cursor=${cursor}`);
    const second = await page((await page()).body.cursor);
    await engine.submit('echo', 0, { id: 'g', partition: 'p' });
    expect([ids(second), ids(await page(second.body.newerCursor))]).toEqual(['db', 'fe']);
    expect((await get('/executions?waitingForSignal=yes')).body.detail).toContain(
      'waitingForSignal must be true or false',
    );
  });

  it('skips nothing on the way back either, when its pages end early', async () => {
    const { get, engine } = operated({ present: ({ input }) => ({ input: input.repeat(1_500_000) }) });
    for (const id of 'abcdef') await engine.submit('echo', id, { id });
    const pages = [];
    for (
      let { cursor } = await engine.list({ limit: 5 }), page;
      pages.length === 0 || cursor;
      cursor = page.body.newerCursor
    ) {
      page = await get(`/executions?cursor=${cursor}`);
      pages.push(ids(page));
    }
    expect(pages).toEqual(['a', 'cb', 'ed', 'f']);
  });
});

describe('an owner', () => {
  it('counts only its own, and learns only the names of its own sagas', async () => {
    const { get, engine } = operated();
    for (const owner of ['alice', 'bob', 'bob']) await engine.submit(owner === 'bob' ? 'gated' : 'echo', 0, { owner });
    const pending = async (query, headers) => (await get(`/counts${query}`, headers)).body.pending;
    expect([await pending(''), await pending('?saga=gated'), await pending('', as('alice'))]).toEqual([3, 2, 1]);
    expect((await get('/sagas', as('alice'))).body.sagas).toEqual(['echo']);
    expect((await get('/sagas')).body.sagas).toHaveLength(4);
  });

  it("is told what blocks it, but not another's id, on any route", async () => {
    const { get, post, engine } = operated();
    for (const [id, owner] of [
      ['of-bob', 'bob'],
      ['a', 'alice'],
    ])
      await engine.submit('echo', 0, { id, owner, partition: 'p' });
    for (const id of 'bc') await engine.submit('echo', 0, { id, owner: 'alice', partition: 'q' });
    const views = [
      (await get('/executions/a', as('alice'))).body,
      (await (await get('/executions/a/events', as('alice'))).stream.next()).data,
      (await post('/executions', { saga: 'echo', input: 0, id: 'a' }, as('alice'))).body,
      (await get('/executions', as('alice'))).body,
    ];
    expect(views[0].blockedBy).toEqual({ type: 'partition' });
    expect(JSON.stringify(views)).not.toContain('bob');
    expect((await get('/executions/a')).body.blockedBy).toEqual({ type: 'partition', id: 'of-bob' });
    expect((await get('/executions/c', as('alice'))).body.blockedBy).toEqual({ type: 'partition', id: 'b' });
  });

  it('sees no limit', async () => {
    const { get, engine, work, until } = operated();
    await engine.setLimit('gated', { maxActive: 1 });
    for (const id of 'abc') await engine.submit('gated', 0, { id, owner: 'alice' });
    work();
    await until('a', 'running');
    expect((await get('/limits')).body).toEqual({
      limits: [{ saga: 'gated', maxActive: 1, paused: false, active: 1, pending: 2 }],
    });
    expect((await get('/executions/b')).body.blockedBy).toEqual({ type: 'limit', limit: 'maxActive', max: 1 });
    expect((await get('/limits', as('alice'))).status).toBe(403);
    expect((await get('/executions/b', as('alice'))).body.blockedBy).toEqual({ type: 'limit' });
  });

  it("sees only its own schedules, without their input or a former owner's execution", async () => {
    const { get, engine, work } = operated();
    await engine.schedule('a', { ...yearly, cron: '* * * * * *', owner: 'bob' });
    const worker = work();
    await eventually(async () =>
      expect((await get('/schedules', as('bob'))).body.schedules[0].lastExecutionId).toBeDefined(),
    );
    worker.unsubscribe();
    await engine.schedule('a', { ...yearly, owner: 'alice' });
    await engine.schedule('of-bob', { ...yearly, owner: 'bob' });
    await engine.schedule('z', { ...yearly, owner: 'alice' });

    const first = (await get('/schedules?limit=1', as('alice'))).body;
    const second = (await get(`/schedules?limit=1&cursor=${first.cursor}`, as('alice'))).body;
    expect([...first.schedules, ...second.schedules].map(({ name }) => name)).toEqual(['a', 'z']);
    expect(JSON.stringify([first, second])).not.toMatch(/bob|secret|lastExecutionId/);
  });
});

describe('a priority', () => {
  it('comes from authorize, and never from a client', async () => {
    const order = [];
    const sagas = [defineSaga('noted').step('note', { execute: ({ input }) => void order.push(input) })];
    const { post, work } = operated({
      sagas,
      ownerSagas: ['noted'],
      authorize: (_, { input }) => ({ owner: 'alice', priority: input }),
    });
    for (const input of [0, 5, -1]) await post('/executions', { saga: 'noted', input });
    expect((await post('/executions', { saga: 'noted', input: 0, priority: 9 })).status).toBe(400);
    work();
    await eventually(() => expect(order).toEqual([5, 0, -1]));
  });

  it("that is no integer is the server's mistake, and refuses only a submission", async () => {
    const { post, get, world } = operated({ authorize: () => ({ owner: 'alice', priority: 'secret' }) });
    const answers = [await post('/executions', { saga: 'echo' }), await get('/executions')];
    expect([answers.map(({ status }) => status), world.reported.length]).toEqual([[403, 200], 1]);
  });
});

it('lists an execution that it cannot decrypt, and tells only those who may ask why it cannot be read', async () => {
  const store = memoryStore();
  const codec = aesGcm({ keys: [{ id: 'other', key: new Uint8Array(32) }] });
  const sagas = [defineSaga('echo').step('copy', { execute() {} })];
  await createEngine({ sagas, store, codec }).submit('echo', 'secret', { id: 'a' });
  const { get } = rig({ store, present: (execution) => execution, authorize: ({ headers }) => !headers.has('user') });
  expect(ids(await get('/executions'))).toBe('a');
  expect((await get('/executions/a')).body).toMatchObject({ status: 500, detail: expect.stringContaining('decode') });
  expect((await get('/executions/a', as('stranger'))).status).toBe(403);
});

it.each([
  ['allows every saga', () => true],
  ['refuses that saga', (saga) => saga !== 'echo'],
  ['allows only that saga', (saga) => saga === 'echo'],
])("answers for another owner's execution as for a missing one, if authorize %s", async (_, allows) => {
  const store = memoryStore();
  const { get, engine } = rig({ store, authorize: ({ headers }, { saga }) => allows(saga) && byHeader({ headers }) });
  await engine.submit('echo', 0, { id: 'clear', owner: 'bob' });
  const codec = aesGcm({ keys: [{ id: 'other', key: new Uint8Array(32) }] });
  const sagas = [defineSaga('echo').step('copy', { execute() {} })];
  await createEngine({ sagas, store, codec }).submit('echo', 0, { id: 'sealed', owner: 'bob' });

  const statusFor = (user) => async (id) => (await get(`/executions/${id}`, as(user))).status;
  const missing = await statusFor('alice')('missing');
  expect(await Promise.all(['clear', 'sealed'].map(statusFor('alice')))).toEqual([missing, missing]);
  expect(await Promise.all(['clear', 'sealed'].map(statusFor('bob')))).toEqual(
    allows('echo') ? [200, 500] : [403, 403],
  );
});
