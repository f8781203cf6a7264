import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { createApi } from 'rxjs-juggle/http';
import { describe, expect, it } from 'vitest';
import { validateDocument } from './contract.js';
import { rig } from './rig.js';

describe('submitting', () => {
  it('answers 202 with the execution and where to follow it', async () => {
    const { post, get, work, pass, until } = rig();
    const { status, headers, body } = await post('/executions', { saga: 'gated' });
    expect([status, headers.get('location')]).toEqual([202, `/executions/${body.id}`]);
    expect(body).toMatchObject({ saga: 'gated', status: 'pending', percent: 0, elapsed: 0 });

    work();
    await pass(body.id, 'first');
    await expect.poll(async () => (await get(headers.get('location'))).body.percent, { timeout: 30_000 }).toBe(50);
    await pass(body.id, 'second');
    await until(body.id, 'completed');
    const { body: ended } = await get(headers.get('location'));
    expect(ended).toMatchObject({ percent: 100, elapsed: ended.finishedAt - ended.startedAt });
    expect(ended.steps.map(({ name, status }) => `${name} ${status}`)).toEqual(['first completed', 'second completed']);
  });

  it('stores a repeat once, and refuses its id for anything else', async () => {
    const { post, engine } = rig();
    const submit = async (saga, input) => (await post('/executions', { saga, input, id: 'a' })).status;
    expect([await submit('echo', 1), await submit('echo', 1)]).toEqual([202, 202]);
    expect([await submit('echo', 2), await submit('gated', 1)]).toEqual([409, 409]);
    expect((await engine.list()).executions).toHaveLength(1);
  });

  it.each(['user@example.com:7', 'a..', 'events', 'openapi.json', 'A'.repeat(200)])('serves the id %s', async (id) => {
    const { post, get } = rig();
    const location = (await post('/executions', { saga: 'echo', id })).headers.get('location');
    expect((await get(location)).body.id).toBe(id);
    expect((await get(`/executions/${id}`)).body.id).toBe(id);
    expect((await post(`${location}/cancel`)).body.id).toBe(id);
  });

  it('keeps keys and text that JavaScript treats specially', async () => {
    const { postRaw, get } = rig({ present: (execution) => execution });
    const input = '{"__proto__":{"admin":true},"constructor":1,"toJSON":2,"half":"\\ud83d"}';
    await postRaw('/executions', `{"saga":"echo","id":"a","input":${input}}`);
    expect(JSON.stringify((await get('/executions/a')).body.input)).toBe(input);
  });
});

describe('listing', () => {
  it.each([undefined, () => ({})])('pages newest first, and filters (present: %s)', async (present) => {
    const { post, get } = rig({ present });
    for (const id of 'abcdefg') await post('/executions', { saga: id === 'b' ? 'gated' : 'echo', id });
    await post('/executions/c/cancel');
    const ids = ({ body }) => body.executions.map(({ id }) => id).join('');

    const first = await get('/executions?status=&saga=&cursor=&limit=5');
    const second = await get(`/executions?limit=5&cursor=${first.body.cursor}`);
    expect([ids(first), ids(second), second.body.cursor]).toEqual(['gfedc', 'ba', undefined]);
    expect([ids(await get('/executions?saga=gated')), ids(await get('/executions?status=cancelled'))]).toEqual([
      'b',
      'c',
    ]);
  });

  it('ends a page early where it would pass 4 MiB, and its cursor skips nothing', async () => {
    const { engine, get } = rig({ present: ({ input }) => ({ input: input.repeat(5) }) });
    const lengths = { a: 1, b: 300_000, c: 300_000, d: 1_000_000, e: 1, f: 300_000, g: 300_000, h: 300_000 };
    for (const [id, length] of Object.entries(lengths)) await engine.submit('echo', id.repeat(length), { id });
    const pages = [];
    for (let cursor = ''; cursor !== undefined;) {
      const { body } = await get(`/executions?limit=200&cursor=${cursor}`);
      pages.push(body.executions.map(({ input }) => input[0]).join(''));
      ({ cursor } = body);
    }
    expect(pages).toEqual(['hg', 'fe', 'd', 'cba']);
  });

  it('asks no present for a brief list', async () => {
    const { engine, get, world } = rig({ present: (execution) => execution });
    await engine.submit('echo', 'secret');
    world.storeCalls.length = 0;
    const { body } = await get('/executions?brief=true');
    expect([body.executions.length, body.executions[0].input, world.storeCalls]).toEqual([
      1,
      undefined,
      ['list', 'blockedBy'],
    ]);
  });

  it('reads no execution whole unless there is a present', async () => {
    const { post, get, world } = rig();
    await post('/executions', { saga: 'echo' });
    world.storeCalls.length = 0;
    await get('/executions');
    expect(world.storeCalls).toEqual(['list', 'blockedBy']);
  });
});

describe('cancelling and resuming', () => {
  it('cancels a running execution', async () => {
    const { post, work, until } = rig();
    await post('/executions', { saga: 'gated', id: 'a' });
    work();
    await until('a', 'running');
    expect(await post('/executions/a/cancel')).toMatchObject({ status: 202, body: { cancelRequested: true } });
    await until('a', 'cancelled');
  });

  it('shows why an execution is stuck, and resumes it', async () => {
    const { post, get, run, work, until, world } = rig();
    await run('fragile', 'a', 'stuck');
    expect((await get('/executions/a')).body).toMatchObject({
      reason: 'compensationFailed',
      steps: [
        { status: 'compensationFailed', compensationAttempts: 2, compensationFinishedAt: expect.any(Number) },
        { status: 'failed', attempts: 3 },
      ],
    });
    world.undoFails = false;
    expect(await post('/executions/a/resume')).toMatchObject({ status: 202, body: { status: 'compensating' } });
    work();
    await until('a', 'failed');
  });

  it.each([
    ['cancel', 'has completed'],
    ['resume', 'only a stuck one'],
  ])('answers 409 to a %s of a completed execution', async (action, cause) => {
    const { post, run } = rig();
    await run('echo', 'a', 'completed');
    const { status, body } = await post(`/executions/a/${action}`);
    expect([status, body.detail]).toEqual([409, expect.stringContaining(cause)]);
  });
});

describe('the base path', () => {
  it.each([
    ['/jobs', '/jobs'],
    ['/a/b/', '/a/b'],
    ['/:v1/*', '/:v1/*'],
    ['/my jobs/é', '/my%20jobs/%C3%A9'],
    ['/', ''],
  ])('may be %s', async (basePath, encoded) => {
    const { api, post, get } = rig({ basePath });
    const { headers } = await post('/executions', { saga: 'echo', id: 'a' });
    expect(headers.get('location')).toBe(`${encoded}/executions/a`);
    expect((await get('/executions/a')).status).toBe(200);
    expect((await get('/openapi.json')).body.servers).toEqual([{ url: encoded || '/' }]);
    for (const path of [encoded, `${encoded}/`]) {
      expect(await (await api.fetch(new Request(`http://api.test${path}`))).text()).toContain('<!doctype html>');
    }
  });

  it.each(['/executions', '/jobsexecutions', '/mobs/executions', '/'])('keeps %s out', async (path) => {
    const response = await rig({ basePath: '/jobs' }).api.fetch(new Request(`http://api.test${path}`));
    expect(await response.json()).toMatchObject({ status: 404, detail: 'The API is served under /jobs' });
  });
});

describe('createApi', () => {
  it('serves a valid OpenAPI document', async () => {
    const { body } = await rig().get('/openapi.json');
    expect(await validateDocument(body)).toEqual({ valid: true });
  });

  it('lets a validating client take the values of a later release', async () => {
    const { body } = await rig().get('/openapi.json');
    expect(JSON.stringify(body)).not.toContain('"enum"');
    expect(body.components.schemas.Status.examples).toContain('stuck');
  });

  it('serves the page with the licence of Preact, which it holds', async () => {
    expect((await rig().get('/')).body).toContain(readFileSync('node_modules/preact/LICENSE', 'utf8'));
  });

  it('serves the page under a policy that allows only its own script and style', async () => {
    const policy = (await rig().get('/')).headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-[^' ]+';/);
    expect(policy).toContain("frame-ancestors 'none'");
  });

  it.each([
    [{}, 'authorize must be a function'],
    [{ authorize: () => true, present: {} }, 'present must be a function'],
    [{ authorize: () => true, actions: ['prune'] }, 'actions must be an array of any of signal, discard,'],
    [{ authorize: () => true, basePath: 'jobs' }, 'basePath must be a path such as "/jobs", but is "jobs"'],
    [{ authorize: () => true, basePath: '//host' }, 'basePath must be'],
  ])('refuses the options %o', (config, message) => {
    expect(() => createApi(rig().engine, config)).toThrow(message);
  });

  it('needs nothing but rxjs, hono, js-base64 and web standards', async () => {
    const options = { bundle: true, packages: 'external', platform: 'neutral', metafile: true, write: false };
    const { metafile } = await build({ entryPoints: ['src/http/index.ts'], ...options });
    const imported = Object.values(metafile.inputs).flatMap(({ imports }) => imports);
    const packages = imported.filter(({ external, path }) => external && !path.startsWith('.'));
    expect(new Set(packages.map(({ path }) => path))).toEqual(new Set(['hono', 'js-base64', 'rxjs']));
  });
});
