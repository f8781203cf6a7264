import { defineSaga } from 'rxjs-juggle';
import { expect, it } from 'vitest';
import { ALL_ACTIONS, eventually } from '../rig.js';
import { describePage, isInView, lists, open, PHONE, shows } from './tab.js';

const countingDown = (from, to) => Array.from({ length: from - to + 1 }, (_, index) => `e${from - index}`);

async function openWith(count, ...options) {
  const tab = await open(...options);
  for (let n = 1; n <= count; n++) await tab.engine.submit('echo', n, { id: `e${n}` });
  await tab.visit();
  await shows(tab.ids, new RegExp(`^e${count}\\b`));
  return tab;
}

describePage('the list', () => {
  it.each(['', '/'])('goes from empty to live, at its base path + "%s"', async (slash) => {
    const { page, url, main, engine, work, pass, audit } = await open();
    await page.goto(url + slash);
    await shows(main, 'No executions yet');
    if (slash) await audit();

    await engine.submit('gated', undefined, { id: 'a' });
    await shows(page.locator('tbody tr'), /Pending\s+Waits for a worker\s+0%/);
    work();
    await pass('a', 'first');
    await shows(page.locator('tbody tr'), /Running\s+50%/);
    expect(await page.getByRole('progressbar').getAttribute('value')).toBe('50');
    const elapsed = await page.innerText('td.elapsed');
    await eventually(async () => expect(await page.innerText('td.elapsed')).not.toBe(elapsed));
  });

  it('keeps its page in its URL, and has each row once on the way back after arrivals', async () => {
    const { page, ids, engine, click, openRow, audit } = await openWith(42);
    await audit();
    await click('link', 'Older');
    await lists(ids, countingDown(22, 3));
    await click('link', 'Older');
    await page.reload();
    await lists(ids, ['e2', 'e1']);
    expect(await page.getByRole('link', { name: 'Older' }).isDisabled()).toBe(true);

    for (const id of ['e43', 'e44']) await engine.submit('echo', 0, { id });
    await openRow('e2');
    await click('link', 'Back to the list');
    for (const [from, to] of [
      [22, 3],
      [42, 23],
      [44, 43],
    ]) {
      await click('link', 'Newer');
      await page.mouse.move(0, 0);
      await lists(ids, countingDown(from, to));
    }
    await engine.submit('echo', 0, { id: 'e45' });
    await lists(ids, countingDown(45, 43));
  });

  it('counts each status on its tab, for the saga that is chosen', async () => {
    const { page, ids, engine, run, click, visit } = await open();
    await run('fragile', 'a', 'stuck');
    for (const id of 'bc') await engine.submit('echo', 0, { id });
    await visit();
    const tabs = page.getByRole('navigation', { name: 'Status' });
    await shows(tabs, /Pending 2[^]+Running 0[^]+Stuck 1/);
    await click('link', 'Stuck 1');
    await lists(ids, ['a']);
    await shows(page.locator('td.status'), 'A step was not undone');
    await page.getByLabel('Saga').fill('echo');
    await shows(tabs, /Pending 2[^]+Stuck 0/);
  });

  it('follows the saga box, whatever its case and spaces, and suggests every saga', async () => {
    const { page, main, ids, engine, click, visit, audit } = await open();
    await engine.submit('gated', undefined, { id: 'old' });
    await engine.cancel('old');
    for (let n = 1; n <= 20; n++) await engine.submit('echo', n, { id: `e${n}` });
    await engine.cancel('e1');
    await visit();
    const box = page.getByLabel('Saga');
    const suggested = () => page.locator('#sagas option').evaluateAll((options) => options.map(({ value }) => value));
    await eventually(async () => expect(await suggested()).toEqual(['echo', 'fragile', 'gated', 'typed']));

    for (const text of ['Gated', 'gated ']) {
      await box.pressSequentially(text);
      await lists(ids, ['old']);
      expect(await box.inputValue()).toBe(text);
      await box.press('Escape');
      await lists(ids, countingDown(20, 1));
    }
    await box.fill('gat');
    await shows(main, /No execution matches\s+Show gated/);
    await audit();
    await box.pressSequentially('ed');
    await click('link', /^Cancelled/);
    await lists(ids, ['old']);
    expect(await box.inputValue()).toBe('gated');
    await click('link', 'Operations');
    await shows(ids, /^e20\n/);
    expect(await box.inputValue()).toBe('');
  });

  it('finds an id, a partition, or both, and says when it finds neither', async () => {
    const { page, main, ids, badge, engine, visit, search, click, audit } = await open();
    for (const [id, partition] of [
      ['me@host:1', 'orders'],
      ['b', 'orders'],
      ['c', 'a b/c'],
      ['twin', 'twin'],
    ]) {
      await engine.submit('echo', 0, { id, partition });
    }
    await visit();
    await search('orders');
    await lists(ids, ['b', 'me@host:1']);
    await search(' me@host:1 ');
    await shows(badge, 'Pending');
    await page.goBack();
    await lists(ids, ['b', 'me@host:1']);
    await audit();
    await click('link', /^Partition orders/);
    await shows(ids, /^twin\n/);
    await search('a b/c');
    await lists(ids, ['c']);
    await search('twin');
    await shows(main, /Open the execution\s*List the partition/);
    await audit();
    await search('nothing');
    await shows(main, 'No execution has this partition, or an id that starts so');

    const box = page.getByLabel('Find an id or a partition');
    await search('Orders');
    await shows(main, /Search for Orders\s+Not found/);
    expect(await box.inputValue()).toBe('Orders');
    await search('me@');
    await shows(page.locator('h1'), 'me@host:1');
    expect(await box.inputValue()).toBe('');
    await engine.submit('echo', 0, { id: 'me@host:2' });
    await search('me@');
    await page.mouse.move(0, 0);
    await lists(ids, ['me@host:2', 'me@host:1']);
  });

  it.each(['.', '..'])('says that the id "%s" is not valid', async (id) => {
    const { main, visit, search, audit } = await open();
    await visit(`?id=${id}`);
    await shows(main, /Not valid\s+An id is a letter or digit/);
    await audit();
    await search(id);
    await shows(main, /Not valid\s+No id can look like this/);
  });

  it('returns to the place and the focus that it was left at, and starts another page at its top', async () => {
    const { page, ids, badge, engine } = await openWith(45, {}, { viewport: { width: 1100, height: 500 } });
    const focused = page.locator(':focus');
    await page.locator('tbody a').nth(15).focus();
    const { y } = await focused.boundingBox();
    await page.keyboard.press('Enter');
    await shows(badge, 'Pending');
    await shows(page.locator('h1:focus'), 'e30');
    expect(await page.evaluate(() => scrollY)).toBe(0);
    await engine.submit('echo', 0, { id: 'e46' });
    await page.goBack();
    await shows(focused, /e30$/);
    expect((await focused.boundingBox()).y).toBeCloseTo(y, -0.5);

    for (const [name, first] of [
      ['Older', 'e26'],
      ['Older', 'e6'],
      ['Newer', 'e26'],
    ]) {
      await page.getByRole('link', { name }).press('Enter');
      await lists(ids.first(), [first]);
      expect([await focused.innerText(), await isInView(ids.first())]).toEqual(['Executions', true]);
    }
  });

  it('holds its rows still under the pointer, though they stay live', async () => {
    const { page, main, ids, engine } = await openWith(3);
    const { x, y } = await ids.nth(1).boundingBox();
    await page.mouse.move(x + 5, y + 5);
    await engine.submit('echo', 0, { id: 'e4' });
    await engine.cancel('e2');
    await shows(main, /Cancelled[^]+holds still under the pointer/);
    await lists(ids, ['e3', 'e2', 'e1']);
    await page.mouse.move(0, 0);
    await lists(ids, ['e4', 'e3', 'e2', 'e1']);

    await page.mouse.move(x + 5, y + 5);
    await engine.submit('echo', 0, { id: 'e5' });
    await shows(main, 'holds still');
    await page.mouse.click(x + 5, y + 5);
    await shows(page.locator('h1'), /e3$/);
  });

  it('gives a row under the pointer its true status once it has left the list', async () => {
    const { page, ids, engine, work, visit } = await open();
    for (const saga of ['gated', 'fragile']) await engine.submit(saga, 0, { id: saga, partition: saga });
    await engine.submit('gated', 0, { id: 'behind', partition: 'gated' });
    await visit('?status=pending');
    await page.locator('tbody tr').nth(1).hover();
    work();
    await shows(page.locator('tbody'), /behind\s+Pending\s+Waits its turn[^]+fragile\s+Stuck[^]+gated\s+Running/);
    await page.mouse.move(0, 0);
    await lists(ids, ['behind']);
  });

  it('keeps the last row in its place and focused while three arrive', async () => {
    const { page, main, ids, engine } = await openWith(20);
    await page.locator('tbody a').last().focus();
    for (const id of 'abc') await engine.submit('echo', 0, { id });
    await shows(main, 'holds still while a row has the focus');
    await lists(page.locator(':focus code'), ['e1']);
    await page.getByLabel('Saga').focus();
    await shows(ids, /^c\nb\na\ne20/);
  });

  it('says of each row what it waits for, and what its time is', async () => {
    const HOUR = 3_600_000;
    const sagas = [
      defineSaga('polling').poll('ready', { check: () => false, every: HOUR, deadline: 2 * HOUR }),
      defineSaga('sleeping').sleep('nap', { due: HOUR }),
    ];
    const { page, engine, work, visit } = await open({ sagas });
    await engine.setLimit('gated', { maxActive: 0 });
    for (const saga of ['polling', 'sleeping', 'gated']) await engine.submit(saga, 0);
    await engine.submit('echo', 0, { delay: HOUR });
    work();
    await visit();
    await shows(
      page.locator('td.status small'),
      /^Starts in .*\nWaits for room under a limit\nWakes in .*\nDeadline in [12] h/,
    );
  });

  it('says that a schedule skips its ticks while its last execution is stuck, and in which zone they fall', async () => {
    const { main, engine, work, visit, audit } = await open({ actions: ALL_ACTIONS }, { timezoneId: 'UTC' });
    await engine.schedule('often', { cron: '* * * * * *', saga: 'fragile', input: 0 });
    work();
    await visit('schedules');
    await shows(
      main,
      /\d (AM |PM )?UTC[^]+Its ticks are skipped while its last execution is stuck: \d+ ticks? so far[^]+Stuck/,
    );
    await audit();
  });

  it('shows the remaining stuck ones when a page of them has emptied', async () => {
    const { ids, engine, work, until, visit, click, page } = await open();
    const worker = work();
    for (let n = 1; n <= 22; n++) await engine.submit('fragile', n, { id: `e${n}` });
    for (let n = 1; n <= 22; n++) await until(`e${n}`, 'stuck');
    worker.unsubscribe();
    await visit('?status=stuck');
    await click('link', 'Older');
    await page.mouse.move(0, 0);
    await lists(ids, ['e2', 'e1']);
    for (const id of ['e1', 'e2']) await engine.resume(id);
    await lists(ids, countingDown(22, 3));
  });

  it('shows schedules with their next tick, and limits with their use', async () => {
    const { page, main, ids, engine, work, until, visit, click, audit } = await open({ actions: ALL_ACTIONS }, PHONE);
    await visit('schedules');
    await shows(main, 'No schedules');
    await engine.schedule('often', { cron: '* * * * * *', saga: 'echo', input: 'secret' });
    await engine.schedule('yearly', { cron: '0 3 1 7 *', timezone: 'Europe/Berlin', saga: 'echo', input: 0 });
    await engine.setLimit('gated', { maxActive: 1, maxActivePerOwner: 5 });
    await engine.setLimit('typed', { maxActive: 0 });
    for (const id of 'ab') await engine.submit('gated', undefined, { id });
    work();
    await until('a', 'running');
    await shows(main, /yearly[^]+0 3 1 7 \*\s+Europe\/Berlin[^]+in \d+ \w+[^]+None/);
    await shows(page.locator('tbody tr').first().locator('a code'), /./);
    await audit();

    await click('link', 'Limits');
    await shows(main, /gated\s+1 of 1\s+At most 5\s+1 pending\s+typed\s+None may start/);
    await audit();
    await click('link', '1 pending');
    await lists(ids, ['b']);
  });

  it('has no link to what the server does not offer', async () => {
    const { page } = await openWith(1);
    expect(await page.getByRole('link', { name: /Schedules|Limits/ }).count()).toBe(0);
  });
});
