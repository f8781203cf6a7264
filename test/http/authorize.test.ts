import { createHash } from 'node:crypto';
import { createApi } from 'rxjs-juggle/http';
import { describe, expect, it } from 'vitest';
import { rig } from './rig.js';

const byHeader = (request) => !request.headers.has('user') || { owner: request.headers.get('user') };
const ownerSagas = ['echo'];
const as = (user) => ({ user });

const idRoutes = ({ get, post }, id, headers) =>
  Promise.all([
    get(`/executions/${id}`, headers),
    get(`/executions/${id}/events`, headers),
    post(`/executions/${id}/cancel`, {}, headers),
    post(`/executions/${id}/resume`, {}, headers),
  ]);
const statuses = (answers) => answers.map(({ status }) => status);
const fail = () => {
  throw new Error('secret');
};

describe('authorize', () => {
  it('is told the request and the action, with the stored saga', async () => {
    const asked = [];
    const authorize = (request, action) => asked.push([request.headers.get('user'), action]) > 0;
    const { get, post } = rig({ authorize });
    await post('/executions', { saga: 'echo', input: [1], id: 'a' }, as('u'));
    for (const path of ['?saga=gated', '/a', '/a/events', '/b']) await get(`/executions${path}`, as('u'));
    for (const path of ['cancel', 'resume']) await post(`/executions/a/${path}`, { saga: 'lie' }, as('u'));
    expect(asked).toEqual([
      ['u', { type: 'submit', saga: 'echo', id: 'a', input: [1] }],
      ['u', { type: 'list', saga: 'gated' }],
      ['u', { type: 'read', saga: 'echo', id: 'a' }],
      ['u', { type: 'read', saga: 'echo', id: 'a' }],
      ['u', { type: 'read', id: 'b' }],
      ['u', { type: 'cancel', saga: 'echo', id: 'a' }],
      ['u', { type: 'resume', saga: 'echo', id: 'a' }],
    ]);
  });

  it.each([
    ['false', () => false, false],
    ['nothing', () => {}, false],
    ['a promise of null', async () => null, false],
    ['"true"', () => 'true', true],
    ['1', () => 1, true],
    ['{}', () => ({}), true],
    ['an array', () => [true], true],
    ['a Response', () => new Response(null, { status: 401 }), true],
    ['an undefined owner', () => ({ owner: undefined, partition: 'p' }), true],
    ['an empty owner', () => ({ owner: '' }), true],
    ['a numeric owner', () => ({ owner: 7 }), true],
    ['an overlong owner', () => ({ owner: 'secret'.repeat(50) }), true],
    ['a bad partition', () => ({ owner: 'alice', partition: { secret: 1 } }), true],
    ['an owner that throws', () => Object.defineProperty({}, 'owner', { get: fail }), true],
    ['a throw', fail, true],
    ['a rejection', async () => fail(), true],
  ])('refuses every route on %s, and changes and tells nothing', async (_, authorize, isMistake) => {
    const api = rig({ authorize });
    await api.run('fragile', 'a', 'stuck', { owner: 'alice' });
    const before = await api.engine.list();

    const [known, unknown] = [await idRoutes(api, 'a'), await idRoutes(api, 'b')];
    const submissions = ['echo', 'typed', 'unknown'].map((saga) => api.post('/executions', { saga }));
    const answers = [...known, ...unknown, await api.get('/executions'), ...(await Promise.all(submissions))];

    expect(statuses(answers)).toEqual(Array(12).fill(403));
    expect(known.map(({ body }) => body)).toEqual(unknown.map(({ body }) => body));
    expect(JSON.stringify(answers)).not.toContain('secret');
    expect(await api.engine.list()).toEqual(before);
    expect(api.world.reported).toHaveLength(isMistake ? 12 : 0);
  });

  it('is not asked for the page or the document, which hold no data', async () => {
    const { get } = rig({ authorize: () => false });
    expect(statuses([await get('/'), await get('/openapi.json')])).toEqual([200, 200]);
  });
});

describe('an owner', () => {
  it('is given to submissions with the partition, and nothing else of the grant is', async () => {
    const { post, engine } = rig({
      ownerSagas,
      authorize: (_, { input }) => ({ owner: 'alice', partition: input, id: 'user-1' }),
    });
    const { body } = await post('/executions', { saga: 'echo', input: 'p' });
    expect(body.id).not.toBe('user-1');
    expect(await engine.get(body.id)).toMatchObject({ owner: 'alice', partition: 'p' });
  });

  it('lists only its own', async () => {
    const { engine, get } = rig({ authorize: byHeader });
    for (const [id, owner] of [['a', 'alice'], ['b', 'bob'], ['c']]) await engine.submit('echo', 0, { id, owner });
    const ids = async (headers) => (await get('/executions', headers)).body.executions.map(({ id }) => id);
    expect([await ids(as('bob')), await ids()]).toEqual([['b'], ['c', 'b', 'a']]);
  });

  it.each([
    [undefined, [403, 403, 403]],
    [ownerSagas, [202, 403, 403]],
  ])('submits only the ownerSagas %j, and learns of no other', async (ownerSagas, expected) => {
    const { post, engine } = rig({ authorize: byHeader, ownerSagas });
    const submit = (saga) => post('/executions', { saga }, as('alice'));
    expect(statuses(await Promise.all(['echo', 'gated', 'unknown'].map(submit)))).toEqual(expected);
    expect((await engine.list()).executions.map(({ saga }) => saga)).toEqual(ownerSagas ?? []);
    expect((await post('/executions', { saga: 'gated' })).status).toBe(202);
  });

  it('needs ownerSagas that the engine has', () => {
    expect(() => rig({ ownerSagas: 'echo' })).toThrow('ownerSagas must be an array');
    expect(() => rig({ ownerSagas: ['echo', 'ecko'] })).toThrow(
      "ownerSagas[1] must be the name of one of the engine's",
    );
  });

  it.each(['alice', undefined])('finds an execution of %s just as absent as an unknown one', async (owner) => {
    const api = rig({ authorize: byHeader });
    const absent = await idRoutes(api, 'a', as('bob'));
    await api.run('fragile', 'a', 'stuck', { owner });
    const hidden = await idRoutes(api, 'a', as('bob'));

    expect(statuses(hidden)).toEqual([404, 404, 404, 404]);
    expect(hidden.map(({ body }) => body)).toEqual(absent.map(({ body }) => body));
    expect(await api.engine.get('a')).toMatchObject({ status: 'stuck', cancelRequested: false });
    expect(statuses(await idRoutes(api, 'a', owner && as(owner)))).toEqual([200, 200, 202, 202]);
  });

  it("has ids of its own, and can neither test nor take another's", async () => {
    const { post, get, engine } = rig({ authorize: byHeader, ownerSagas });
    const submit = (user, input, id = 'order-1') => post('/executions', { saga: 'echo', input, id }, as(user));
    const first = await submit('alice', 1);
    const { id } = first.body;
    expect(id).toBe(createHash('sha256').update('["alice","order-1"]').digest('hex').slice(0, 32));
    expect((await get(first.headers.get('location'), as('alice'))).body.id).toBe(id);
    expect([(await submit('alice', 1)).body.id, (await submit('alice', 2)).status]).toEqual([id, 409]);

    await engine.submit('gated', 0, { id: 'order-1' });
    const others = [await submit('bob', 2), await submit('bob', 2, id)];
    expect(statuses(others)).toEqual([202, 202]);
    expect((await engine.list()).executions).toHaveLength(4);
  });

  it('is shown nothing of another execution that reuses an id while its list is being read', async () => {
    const { engine } = rig();
    await engine.submit('echo', 'mine', { id: 'a', owner: 'alice' });
    const list = async (options) => {
      const page = await engine.list(options);
      await engine.cancel('a');
      await engine.prune({ finishedBefore: Date.now() + 1 });
      await engine.submit('echo', 'secret', { id: 'a', owner: 'bob' });
      return page;
    };
    const api = createApi({ ...engine, list }, { authorize: byHeader, present: (execution) => execution });
    const response = await api.fetch(new Request('http://api.test/executions', { headers: as('alice') }));
    const [listed] = (await response.json()).executions;
    expect([listed.owner, listed.input]).toEqual(['alice', undefined]);
  });

  it('hears nothing on an open stream of another execution that reuses the id', async () => {
    const { engine, get } = rig({ authorize: byHeader });
    await engine.submit('echo', 1, { id: 'a', owner: 'alice' });
    const { stream } = await get('/executions/a/events', as('alice'));
    await engine.cancel('a');
    await engine.prune({ finishedBefore: Date.now() + 1 });
    await engine.submit('echo', 2, { id: 'a', owner: 'bob' });
    expect(await stream.next()).toBeUndefined();
  });
});
