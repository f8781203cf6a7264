import { expect, it } from 'vitest';
import { describePage, isInView, lists, open, PHONE, shows } from './tab.js';

describePage('the page, in trouble', () => {
  it('marks its data as old while the server or its store is away, in view, and recovers', async () => {
    const { page, url, main, ids, alerts, connection, engine, world, server, visit, click, audit } = await open(
      {},
      PHONE,
    );
    for (let n = 1; n <= 20; n++) await engine.submit('echo', n, { id: `e${n}` });
    await visit();
    await ids.nth(10).scrollIntoViewIfNeeded();

    server.close();
    server.closeAllConnections();
    await shows(alerts, 'The server cannot be reached');
    expect([await ids.count(), await connection.innerText(), await isInView(alerts)]).toEqual([
      20,
      'Disconnected',
      true,
    ]);
    for (const part of [page.getByRole('progressbar').first(), page.getByRole('search').locator('input')]) {
      expect((await part.boundingBox()).width).toBeGreaterThan(100);
    }
    await audit();

    world.storeIsDown = true;
    server.listen(Number(new URL(url).port), '127.0.0.1');
    await shows(alerts, 'The store is unavailable');
    await click('link', /^Stuck/);
    await shows(main, 'Disconnected');
    expect(await ids.count()).toBe(0);

    world.storeIsDown = false;
    await shows(connection, 'Live');
    await lists(alerts, ['']);
  });

  it.each(['counts', 'sagas'])('marks the %s as old while only they fail, and recovers at once', async (route) => {
    const { page, main, alerts, connection, network, visit, audit } = await open();
    await visit();
    await shows(main, 'Stuck 0');
    network.front = (request, response, pass) => (request.url.endsWith(route) ? response.writeHead(500).end() : pass());
    await shows(alerts, `The ${route} may be old`);
    expect([await connection.innerText(), await page.locator('.count s').count()]).toEqual([
      'Partly live',
      route === 'counts' ? 9 : 0,
    ]);
    await audit();
    network.front = undefined;
    await lists(connection, ['Live']);
  });

  it('shows that it is loading, and then that no answer comes, while the server is paused', async () => {
    const { page, main, ids, badge, dialog, alerts, connection, engine, network, visit, click, openRow } = await open();
    const held = [];
    const pause = () => (network.front = (_request, _response, pass) => held.push(pass));
    const proceed = () => {
      network.front = undefined;
      for (const pass of held.splice(0)) pass();
    };
    await engine.submit('echo', 1, { id: 'a' });
    await visit();
    await lists(ids, ['a']);

    pause();
    await click('link', /^Stuck/);
    await page.locator('body:has([aria-busy=true]) #connection', { hasText: 'Loading' }).waitFor();
    await shows(main, /No answer\s+The server is slow/);
    expect([await ids.count(), await connection.innerText()]).toEqual([0, 'No answer']);
    proceed();
    await shows(main, 'No execution matches');

    await click('link', 'All');
    await openRow('a');
    await click('button', 'Cancel');
    pause();
    await click('button', 'Cancel it');
    await shows(dialog, 'Sending…');
    for (let presses = 0; presses < 2; presses++) await page.keyboard.press('Escape');
    await shows(dialog, 'Sending…');
    await shows(alerts, /No answer.*This is how things stood/);
    proceed();
    await shows(badge, 'Cancelled');
    await lists(alerts, ['']);
  });

  it('calls the result of an action unknown when the reply is lost, until it is known', async () => {
    const { verdict, dialog, alerts, engine, network, visit, click } = await open();
    await engine.submit('echo', 1, { id: 'a' });
    await visit('?id=a');
    await click('button', 'Cancel');
    network.front = (request, _response, pass) => (request.method === 'POST' ? request.socket.destroy() : pass());
    await click('button', 'Cancel it');
    await shows(dialog, 'The result is unknown');
    await click('button', 'Close');
    await lists(dialog, []);

    await click('button', 'Cancel');
    network.front = (request, response, pass) => {
      if (request.method !== 'POST') return request.socket.destroy();
      response.writeHead = () => response.destroy();
      pass();
    };
    await click('button', 'Cancel it');
    await shows(dialog, 'The result is unknown');
    network.front = undefined;
    await shows(verdict, 'It was cancelled');
    await lists(dialog, []);
    await lists(alerts, ['']);
  });

  it('says why an action was refused, and drops that and any question when the address changes', async () => {
    const authorize = (_, { type }) => type !== 'cancel';
    const { page, ids, dialog, alerts, engine, visit, click, openRow, audit } = await open({ authorize });
    await engine.submit('echo', 1, { id: 'a' });
    await visit();
    await openRow('a');
    await click('button', 'Cancel');
    await click('button', 'Cancel it');
    await shows(dialog, 'It was refused. You are not allowed to cancel this execution.');
    await audit();

    await page.goBack();
    await lists(ids, ['a']);
    expect([await page.getByRole('dialog').count(), await alerts.innerText()]).toEqual([0, '']);
  });

  it('stays live in more tabs than a browser has connections', async () => {
    const { context, url, engine } = await open();
    await engine.submit('gated', undefined, { id: 'a' });
    const tabs = await Promise.all(Array.from({ length: 7 }, () => context.newPage()));
    for (const tab of tabs) await tab.goto(`${url}#/?id=a`);
    await engine.cancel('a');
    for (const tab of tabs) await shows(tab.locator('.badge'), 'Cancelled');
  });

  it('follows the light or dark preference', async () => {
    const { page, visit } = await open();
    await visit();
    const redOf = (property) =>
      page.evaluate((name) => Number(/\d+/.exec(getComputedStyle(document.body)[name])), property);
    const contrast = async () => (await redOf('backgroundColor')) - (await redOf('color'));
    expect(await contrast()).toBeGreaterThan(200);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await contrast()).toBeLessThan(-200);
  });
});
