import { NEVER } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { ALL_ACTIONS, eventually, rig } from '../rig.js';
import { describePage, lists, open, PHONE, shows } from './tab.js';

const MARKUP = `<img src=x onerror="document.title='hacked'"><script>alert(1)<\\script>"'&amp;`;
const LONG = 'W'.repeat(120);

const fail = () => Promise.reject(new TypeError('secret failure'));
const failingAs = (name) =>
  defineSaga(name).step(name, {
    execute: () => Promise.reject(Object.assign(new Error(name), { name, code: name })),
    compensate: () => Promise.reject(new Error(`undo ${name}`)),
  });
const oneStep = (config, name = 'only') => defineSaga('job').step(name, config);

/** The left and right edges of a line's bars, as fractions of the axis. */
const barsOf = (line) =>
  line.locator('.attempt').evaluateAll((bars) =>
    bars.map(({ dataset, style }) => {
      const [left, width] = [style.left, style.width].map((share) => parseFloat(share) / 100);
      return { status: dataset.status, left, right: left + width };
    }),
  );

describePage('an execution', () => {
  it('has a timeline at its own URL, and is resumed only once that is confirmed', async () => {
    const { page, verdict, badge, buttons, line, run, engine, world, work, click, visit, audit } = await open();
    await run('fragile', 'me@host:1', 'stuck');
    await visit('?id=me@host:1');
    await shows(line('Steps', 'build'), /^build\s+Completed/);
    await shows(line('Steps', 'break'), /^break\s+Failed · 3 attempts[^]+secret failure$/);
    await shows(line('Rollback', 'build'), /^build\s+Not undone · 2 attempts[^]+RangeError secret undo$/);
    await shows(verdict, 'Look at build.');
    await lists(buttons, ['Resume']);
    await audit();

    await click('button', 'Resume');
    await audit();
    await click('button', 'Leave it');
    await page.waitForResponse(/executions/);
    expect((await engine.get('me@host:1')).status).toBe('stuck');

    world.undoFails = false;
    work();
    await click('button', 'Resume');
    await click('button', 'Resume it');
    await shows(badge, 'Failed');
    await shows(line('Rollback', 'build'), /^build\s+Undone · 3 attempts/);
    await shows(verdict, /The failure was in break\. It was rolled back[^]+secret failure/);
  });

  it('is cancelled by keyboard alone, which keeps the focus while the list changes', async () => {
    const { page, ids, badge, engine, work, visit, audit } = await open();
    const focused = page.locator(':focus');
    const tabTo = async (text) => {
      for (let presses = 0; presses < 20; presses++) {
        await page.keyboard.press('Tab');
        if (text.test((await focused.allInnerTexts()).join())) return;
      }
      throw new Error(`Tab does not reach ${text}`);
    };
    work();
    await engine.submit('gated', undefined, { id: 'mine' });
    await visit();
    await lists(ids, ['mine']);

    await tabTo(/mine/);
    await engine.submit('echo', undefined, { id: 'newer' });
    await shows(page.locator('main'), 'The list has changed');
    await page.keyboard.press('Enter');
    await shows(badge, 'Running');

    await tabTo(/^Cancel$/);
    await page.keyboard.press('Enter');
    await lists(focused, ['Leave it']);
    await audit();
    await page.keyboard.press('Escape');
    await page.waitForResponse(/executions/);
    expect((await engine.get('mine')).cancelRequested).toBe(false);
    await page.keyboard.press('Enter');
    await tabTo(/^Cancel it$/);
    await page.keyboard.press('Enter');
    await shows(badge, 'Cancelled');
    await lists(page.locator('.outcome'), ['Stopped', 'Not started']);
    await shows(page.locator('h1:focus'), 'mine');
  });

  it('keeps a section open while it polls', async () => {
    const { page, badge, engine, visit } = await open();
    await engine.submit('echo', 'my input', { id: 'a' });
    await visit('?id=a');
    await page.locator('summary', { hasText: 'Input' }).click();
    await engine.cancel('a');
    await shows(badge, 'Cancelled');
    expect(await page.getByText('my input').isVisible()).toBe(true);
  });

  it('says why it is pending, and a stuck one that it holds others back', async () => {
    const { page, ids, verdict, engine, run, visit, click, audit } = await open({ actions: ALL_ACTIONS });
    await run('fragile', 'first', 'stuck', { partition: 'search' });
    await engine.submit('echo', 0, { id: 'behind', partition: 'search' });
    await engine.submit('echo', 0, { id: 'free' });
    await engine.submit('echo', 0, { id: 'later', delay: 7_200_000 });
    await engine.setLimit('gated', { maxActive: 0 });
    await engine.submit('gated', 0, { id: 'limited' });
    const reasons = {
      free: /It waits for a worker.*version 1 of echo/,
      later: /It is delayed.*\(in 1 h 59 min\)/,
      limited: /gated is at its limit maxActive of 0.*See the limits/,
      behind: /Ahead of it in the partition search:\s+fragile first\s+Stuck\s+A step was not undone/,
    };
    for (const [id, reason] of Object.entries(reasons)) {
      await visit(`?id=${id}`);
      await shows(verdict, reason);
    }
    await audit();
    await click('link', 'first');
    await shows(verdict, 'It holds back 1 execution of the partition search');
    await click('link', '1 execution');
    await page.mouse.move(0, 0);
    await lists(ids, ['behind']);
  });

  it('says that a worker left it for lack of a node', async () => {
    const store = memoryStore();
    await rig({ store, sagas: [oneStep({ execute() {} }, 'added')] }).engine.submit('job', 0, { id: 'a' });
    const { verdict, work, visit } = await open({ store, sagas: [oneStep({ execute() {} })] });
    work();
    await visit('?id=a');
    await shows(verdict, /^It waits for another worker.*its definition lacks added/);
  });

  it('names the step that it is busy with', async () => {
    const { verdict, badge, engine, work, pass, visit, audit } = await open();
    await engine.submit('gated', undefined, { id: 'a' });
    work();
    await visit('?id=a');
    await shows(verdict, /^It is running\. It has been at first since /);
    await pass('a', 'first');
    await shows(verdict, 'It has been at second since');
    await audit();
    await pass('a', 'second');
    await shows(badge, 'Completed');
    expect(await verdict.count()).toBe(0);
    await audit();
  });

  it('shows each attempt of a step that was resumed, and the gap before the last', async () => {
    let isMended = false;
    const sagas = [oneStep({ irreversible: true, retry: 2, execute: () => isMended || fail() })];
    const { line, history, badge, engine, run, work, visit } = await open({ sagas });
    await run('job', 'a', 'stuck');
    await visit('?id=a');
    await shows(badge, 'Stuck');
    isMended = true;
    await engine.resume('a');
    work();

    await shows(line('Steps', 'only'), 'Completed · 4 attempts');
    await shows(
      history,
      /attempt 1 failed with TypeError[^]+attempt 2 failed[^]+on attempt 3\nStuck[^]+Resumed[^]+Completed$/,
    );
    const bars = await barsOf(line('Steps', 'only'));
    expect(bars.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed', 'completed']);
    expect(bars[3].left).toBeGreaterThan(bars[2].right);
  });

  it('shows both runs of a step whose worker died', async () => {
    const store = memoryStore();
    const doomed = rig({ store, lease: 500 });
    await doomed.engine.submit('gated', undefined, { id: 'a' });
    const worker = doomed.work();
    await doomed.until('a', 'running');
    doomed.world.storeIsDown = true;
    worker.unsubscribe();

    const { line, history, work, pass, visit } = await open({ store });
    work();
    await visit('?id=a');
    await pass('a', 'first');
    await shows(line('Steps', 'first'), 'Completed · 2 attempts');
    await shows(history, /first started\nTaken over from a worker[^]+first completed/);
    expect((await barsOf(line('Steps', 'first'))).map(({ status }) => status)).toEqual(['interrupted', 'completed']);
  });

  it('claims no rollback where there was none', async () => {
    const { verdict, engine, run, visit, click, page } = await open({ sagas: [oneStep({ execute: fail })] });
    await run('job', 'a', 'failed');
    await visit('?id=a');
    await shows(verdict, /^It failed\. The failure was in only\. There was nothing to undo\./);

    await engine.submit('echo', 0, { id: 'b' });
    await visit('?id=b');
    await click('button', 'Cancel');
    await shows(page.getByRole('dialog'), 'It has not started');
    await click('button', 'Cancel it');
    await lists(verdict, ['It was cancelled before it started. There was nothing to undo.']);
  });

  it('tells when a retry is due, and after a cancel the last error', async () => {
    const sagas = [oneStep({ execute: fail, retry: { count: 3, delay: 3_600_000 } })];
    const { verdict, line, history, engine, work, visit, audit } = await open({ sagas });
    await engine.submit('job', 0, { id: 'a' });
    work();
    await visit('?id=a');
    await shows(verdict, /only has failed so far\. Attempt 2 is due at .* \(in 59 min/);
    await engine.cancel('a');
    await shows(verdict, /only had been failing\. Its last error:\s+TypeError secret failure/);
    await shows(history, /the next in (1 h|59 min 59 s)\n[^]+Cancelled$/);
    await audit();
    expect(await barsOf(line('Steps', 'only'))).toHaveLength(1);
  });

  it.each([
    [(execution) => execution, 'TypeError secret failure'],
    [undefined, 'TypeError The server does not share its message.'],
  ])('tells the last error of a step that was stopped in its second attempt', async (present, error) => {
    const execute = ({ attempt }) => (attempt === 1 ? fail() : NEVER);
    const sagas = [oneStep({ execute, retry: 1, interruptible: true })];
    const { verdict, line, history, engine, work, visit } = await open({ sagas, present });
    await engine.submit('job', 0, { id: 'a' });
    work();
    await visit('?id=a');
    await shows(history, 'started again');
    await engine.cancel('a');
    await shows(verdict, `Its last error:\n\n${error}`);
    await shows(line('Steps', 'only'), /Stopped · 2 attempts[^]+TypeError/);
  });

  it('is discarded with a note, after a warning that names what was not undone', async () => {
    const { page, verdict, engine, run, visit, click, audit } = await open({ actions: ALL_ACTIONS }, PHONE);
    await run('fragile', 'a', 'stuck');
    await visit('?id=a');
    await click('button', 'Discard');
    await shows(
      page.getByRole('dialog'),
      /Could not be undone: build\s+Failed, and may have done part of its work: break/,
    );
    await page.getByLabel('Note').fill(MARKUP);
    await audit();
    await click('button', 'Discard it');
    await shows(verdict, `Nothing more of it runs.\n\n${MARKUP}\n\nCould not be undone: build`);
    expect(await engine.get('a')).toMatchObject({ status: 'discarded', note: MARKUP });
    await audit();
  });

  it('keeps markup as text, in names, errors, values and its own address', async () => {
    const { main, run, visit } = await open({ sagas: [failingAs(MARKUP)] });
    await run(MARKUP, 'a', 'stuck', { input: MARKUP, owner: MARKUP, partition: MARKUP });
    const inAddress = encodeURIComponent(MARKUP);
    const views = {
      [`saga=${inAddress}`]: ['td.execution', '.partition'],
      [`search=${inAddress}`]: ['.chip'],
      'id=a': ['h1', '.facts', '.name', '.notice .error', '.span .error', '.history'],
      [`id=${inAddress}`]: ['h1'],
    };
    for (const [query, selectors] of Object.entries(views)) {
      await visit(`?${query}`);
      for (const selector of selectors) await shows(main.locator(selector), MARKUP);
      expect(await main.locator('img, script').count()).toBe(0);
    }
  });

  it('fits a phone, even with long names', async () => {
    const { main, run, visit, audit } = await open({ sagas: [failingAs(LONG)], actions: ALL_ACTIONS }, PHONE);
    await run(LONG, LONG, 'stuck', { input: LONG, owner: LONG, partition: LONG });
    for (const [query, last] of [
      [`partition=${LONG}`, 'tbody'],
      [`id=${LONG}`, '.history'],
    ]) {
      await visit(`?${query}`);
      await shows(main.locator(last), 'Stuck');
      await audit();
    }
  });

  describe('that is stuck', () => {
    /** A store in which one operation is changed. */
    const storeWith = (name, change) => {
      const store = memoryStore();
      return { ...store, [name]: (...args) => change(store[name], ...args) };
    };
    const hanging = { interruptible: true, execute: () => NEVER };
    const causes = {
      compensationFailed: () => ({ sagas: [oneStep({ execute: fail, compensate: fail })] }),
      irreversible: () => ({ sagas: [oneStep({ execute: fail, irreversible: true })] }),
      abandoned: () => ({ sagas: [oneStep({ execute: () => new Promise(() => {}), timeout: 1, abortGrace: 1 })] }),
      async definitionChanged() {
        const store = memoryStore();
        await rig({ store, sagas: [oneStep(hanging, 'before')] }).run('job', 'a', 'running');
        return { store, sagas: [defineSaga('job', { removed: ['before'] }).step('only', hanging)] };
      },
      unreadable() {
        const store = memoryStore();
        const create = ([execution]) => store.create([{ ...execution, record: 'damaged' }]);
        return { store: { ...store, create }, sagas: [oneStep(hanging)] };
      },
      crashLoop: () => ({
        sagas: [oneStep(hanging)],
        store: storeWith('claim', async (claim, request) => ({
          claims: (await claim(request)).claims.map((it) => ({ ...it, takeovers: 5 })),
        })),
      }),
      unwritable: () => ({
        sagas: [oneStep({ execute: () => 'too big' })],
        lease: 400,
        store: storeWith('write', (write, writes) =>
          writes[0].records?.join().includes('too big') ? fail() : write(writes),
        ),
      }),
    };

    it.each([
      ['compensationFailed', 'resume to finish the rollback', 'Could not be undone: only'],
      ['irreversible', 'after the point of no return', 'part of its work: only'],
      ['abandoned', 'may still take effect', 'part of its work: only'],
      ['definitionChanged', 'Deploy a version that does', 'Started, and did not finish: before'],
      ['unreadable', 'Restore the log', 'Its steps cannot be read'],
      ['crashLoop', 'Workers keep dying', 'No step is left to undo'],
      ['unwritable', 'keeps refusing one of its writes', 'Started, and did not finish: only'],
    ])('for the reason %s says what to do, and what a discard would leave', async (reason, remedy, leftovers) => {
      const { page, verdict, engine, work, visit, click, audit } = await open({
        ...(await causes[reason]()),
        actions: ALL_ACTIONS,
      });
      if (!(await engine.get('a'))) await engine.submit('job', 0, { id: 'a' });
      work();
      await eventually(async () => expect((await engine.get('a')).reason).toBe(reason));
      await visit('?id=a');
      await shows(verdict, remedy);
      await audit();
      await click('button', 'Discard');
      await shows(page.getByRole('dialog'), leftovers);
    });
  });
});
