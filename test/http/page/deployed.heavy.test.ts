import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { postgresStore } from 'rxjs-juggle/postgres';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { postgres, startPostgres } from '../../support/postgres.js';
import { describeWith } from '../../support/programs.js';
import { ALL_ACTIONS, rig } from '../rig.js';
import { describePage, lists, open, shows } from './tab.js';

/** An application with a sign-in form and sessions in cookies. Only its operator is shown values and messages. */
async function openBehindSignIn() {
  const sessions = new Map();
  const userOf = (request) => sessions.get(request.headers.get('cookie'));
  const tab = await open({
    actions: ALL_ACTIONS,
    authorize: (request) => userOf(request) === 'operator' || (userOf(request) && { owner: userOf(request) }),
    present: (execution, request) => (userOf(request) === 'operator' ? execution : undefined),
  });
  tab.network.front = (request, response, pass) => {
    const { pathname, searchParams } = new URL(request.url, tab.url);
    if (pathname !== '/sign-in') return pass();
    if (!searchParams.has('user'))
      return response.setHeader('content-type', 'text/html').end('<form><input name="user">');
    const cookie = `session=${randomUUID()}`;
    sessions.set(cookie, searchParams.get('user'));
    response.writeHead(303, { location: tab.url, 'set-cookie': `${cookie}; HttpOnly; SameSite=Strict` }).end();
  };
  const signIn = async (user) => {
    await tab.page.goto(new URL('/sign-in', tab.url).href);
    await tab.page.getByRole('textbox').fill(user);
    await Promise.all([tab.page.waitForURL(tab.url), tab.page.keyboard.press('Enter')]);
  };

  await tab.run('fragile', 'of-bob', 'stuck', { owner: 'bob', partition: 'shared' });
  await tab.run('fragile', 'of-alice', 'stuck', { owner: 'alice' });
  await tab.engine.submit('echo', 'secret', { id: 'behind', owner: 'alice', partition: 'shared' });
  for (const owner of ['alice', 'bob'])
    await tab.engine.schedule(`for-${owner}`, { cron: '@yearly', saga: 'echo', input: 0, owner });
  await tab.engine.setLimit('typed', { maxActive: 7 });
  return { ...tab, sessions, signIn };
}

describePage('the page', () => {
  describe('behind a sign-in', () => {
    it('shows an operator everything, and takes it away when the session ends', async () => {
      const { main, ids, verdict, sessions, signIn, visit, audit } = await openBehindSignIn();
      await visit();
      await shows(main, /You do not have access[^]+Sign in/);
      await audit();

      await signIn('operator');
      await lists(ids, ['behind', 'of-alice', 'of-bob']);
      await visit('limits');
      await shows(main, '0 of 7');
      await visit('?id=behind');
      await shows(verdict, 'fragile of-bob');
      await visit('?id=of-bob');
      await shows(verdict, 'secret undo');
      sessions.clear();
      await shows(main, 'You do not have access');
      expect(await main.innerText()).not.toMatch(/secret|fragile|History/);
    });

    it("shows a tenant nothing of another's, and no message", async () => {
      const { page, main, ids, verdict, history, signIn, visit, audit } = await openBehindSignIn();
      const received = [];
      page.on(
        'response',
        (response) => response.url().includes('/ops/jobs/') && received.push(response.text().catch(() => '')),
      );
      await signIn('alice');
      await lists(ids, ['behind', 'of-alice']);
      await shows(main, /Pending 1[^]+Stuck 1/);
      await visit('?id=behind');
      await shows(verdict, 'is an execution that you may not see');
      await visit('?id=of-alice');
      await shows(main, 'TypeError The server does not share its message.');
      await shows(history, 'failed with TypeError');
      expect(await page.locator('details').count()).toBe(0);
      await audit();
      await visit('schedules');
      await shows(main, 'for-alice');
      await visit('limits');
      await shows(main, 'You do not have access');
      const all = (await Promise.all(received)).join();
      expect(all).toContain('of-alice');
      expect(all).not.toMatch(/bob|secret|maxActive/);

      await visit('?id=of-bob');
      await shows(main, /Not found\s+There is no execution of-bob/);
      await audit();
    });

    it('says so when a proxy sends its requests to the sign-in form', async () => {
      const { main, ids, network, signIn, audit } = await openBehindSignIn();
      await signIn('bob');
      await lists(ids, ['of-bob']);
      network.front = (_, response) => response.writeHead(302, { location: '/sign-in' }).end();
      await shows(main, /You are not signed in[^]+Reload this page/);
      expect(await ids.count()).toBe(0);
      await audit();
    });
  });

  describeWith(postgres, 'on PostgreSQL', () => {
    let server, pool;
    beforeAll(async () => {
      server = await startPostgres({ fsync: 'off' });
      pool = new pg.Pool(server.config).on('error', () => {});
    });
    afterAll(async () => {
      await pool.end();
      await server.stop();
    });

    it('shows a takeover between two live workers, and nothing that the first did too late', async () => {
      const store = () => postgresStore(pool, { schema: 'takeover' });
      const first = rig({ store: store(), lease: 1_000 });
      await first.engine.submit('gated', 0, { id: 'a' });
      first.work();
      const { line, history, verdict, badge, work, pass, visit } = await open({ store: store() });
      await visit('?id=a');
      await shows(verdict, 'It has been at first');

      first.world.storeIsDown = true;
      work();
      await pass('a', 'first');
      await shows(verdict, 'It has been at second');
      first.world.storeIsDown = false;
      await first.pass('a', 'first');
      await pass('a', 'second');
      await shows(badge, 'Completed');
      await shows(line('Steps', 'first'), 'Completed · 2 attempts');
      await shows(
        history,
        /first started\nTaken over from a worker.*\nfirst completed, on attempt 2\nsecond started\nsecond completed\nCompleted$/,
      );
    });

    it('finds what holds a partition up, outlasts a restart, and discards it', async () => {
      const tab = await open({ store: postgresStore(pool), actions: ALL_ACTIONS });
      const { main, ids, verdict, badge, history, alerts, engine, run, work, visit, search, click, openRow } = tab;
      await run('fragile', 'first', 'stuck', { partition: 'orders' });
      await engine.submit('echo', 0, { id: 'behind', partition: 'orders' });
      await engine.submit('gated', 0, { id: 'other' });
      await visit();
      await shows(main, /Pending 2[^]+Stuck 1/);
      await search('orders');
      await lists(ids, ['behind', 'first']);
      await openRow('behind');
      await click('link', 'first');
      await shows(verdict, 'It holds back 1 execution');

      await server.halt();
      await shows(alerts, 'The store is unavailable');
      await server.restart();
      await lists(alerts, ['']);

      work();
      await click('button', 'Discard');
      await click('button', 'Discard it');
      await shows(history, /Stuck.*\nDiscarded$/);
      await visit('?id=behind');
      await shows(badge, 'Completed');
    });
  });
});
