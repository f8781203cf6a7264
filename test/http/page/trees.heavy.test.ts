import { lastValueFrom } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { expect, it } from 'vitest';
import { ALL_ACTIONS, eventually } from '../rig.js';
import { fleet, release } from '../trees.js';
import { describePage, isInView, lists, open, PHONE, shows } from './tab.js';

const sagas = [fleet, release];

describePage('a tree', () => {
  it('has containers that fold, with counts, and is open where it went wrong', async () => {
    const { page, verdict, line, run, visit, audit } = await open({ sagas }, PHONE);
    await run('fleet', 'a', 'failed', { input: { count: 3, fails: 2 } });
    await visit('?id=a');
    await shows(verdict, 'The failure was in replicas/2/create. It was rolled back');
    await shows(line('Steps', 'replicas'), /Failed · 3 in all[^]+1 had failed\. Now: 3 undone/);
    await shows(line('Steps', 'replicas/2/create'), 'secret failure');
    expect(await line('Steps', 'replicas/0/create').count()).toBe(0);
    await audit();

    await line('Rollback', 'replicas/0').getByRole('button').click();
    await page.waitForResponse(/executions\/a$/);
    await shows(line('Rollback', 'replicas/0/create'), 'Undone');
    await line('Steps', 'replicas').getByRole('button').click();
    await lists(page.getByRole('list', { name: 'Steps' }).locator('.name bdi'), ['replicas']);
    await shows(line('Steps', 'replicas'), 'secret failure');
  });

  it('shows a wait within a child within a repeat, and signals it by its whole path', async () => {
    const review = defineSaga('review').waitFor('verdict', {});
    const round = defineSaga('round').child('review', { saga: review, input: () => 0 });
    const rounds = defineSaga('rounds').repeat('rounds', {
      saga: round,
      next: ({ previous }) => (previous?.review.verdict ? undefined : 0),
    });
    const { verdict, line, badge, page, engine, work, visit, click } = await open({
      sagas: [rounds],
      actions: ALL_ACTIONS,
    });
    await engine.submit('rounds', 0, { id: 'a' });
    work();
    await visit('?id=a');
    await click('button', 'Signal rounds/0/review/verdict');
    await click('button', 'Send it');
    await shows(verdict, 'rounds/1/review/verdict waits for a signal');
    await shows(line('Steps', 'rounds'), /repeat[^]+1 completed · 1 /);
    await line('Steps', 'rounds/1').getByRole('button').click();
    await shows(line('Steps', 'rounds/1/review/verdict'), /waitFor\s+Waiting/);

    await click('button', 'Signal rounds/1/review/verdict');
    await page.getByLabel('Value, as JSON').fill('true');
    await click('button', 'Send it');
    await shows(badge, 'Completed');
  });

  it('of 10,000 children is small on the page, with the failed one in view', async () => {
    const { page, main, line, history, engine, work, visit, click, audit } = await open({ sagas });
    await engine.submit('fleet', { count: 10_000, fails: 1_234 }, { id: 'a' });
    work();
    await lastValueFrom(engine.watch('a'));
    await visit('?id=a');
    await shows(line('Steps', 'replicas'), /10,000 in all[^]+1 had failed\. Now: 1,23\d undone · 8,76\d not started/);
    await shows(line('Steps', 'replicas/1234/create'), 'Failed');
    expect(await isInView(line('Steps', 'replicas/1234/create'))).toBe(true);
    await shows(main, 'The first 1,000 have been read');
    expect(await main.locator('*').count()).toBeLessThan(1_500);

    const [steps, rollback] = ['Steps', 'Rollback'].map((name) => page.getByRole('list', { name }));
    const firstOf = (list) => list.locator('[data-kind=child] bdi').first();
    await steps.getByLabel('From number').fill('9000');
    await shows(line('Steps', 'replicas/9000'), 'Not started');
    await steps.getByLabel('Status').selectOption('Failed');
    await lists(firstOf(steps), ['#1234']);
    await rollback.getByLabel('From number').fill('600');
    for (const [button, first] of [
      ['Next', '#610'],
      ['Previous', '#600'],
      ['Previous', '#590'],
    ]) {
      await shows(rollback.locator('ol[aria-busy=false]'), 'Undone');
      await rollback.getByRole('button', { name: button }).click();
      await lists(firstOf(rollback), [first]);
    }
    await audit();

    await click('button', 'Show later events');
    await shows(history, /^Submitted[^]+replicas\/1234\/create failed/);
    expect(await history.count()).toBeLessThan(30);
    await click('button', 'Show every step');
    await shows(history, 'replicas/0/create completed');
    await eventually(async () => expect(await history.count()).toBeGreaterThan(1_000));
  });

  it('says what it waits for and until when, and takes a signal from a form that keeps what was refused', async () => {
    const tab = await open({ sagas, actions: ALL_ACTIONS });
    const { page, ids, verdict, line, history, engine, work, visit, click, openRow, audit } = tab;
    await engine.submit('release', 0, { id: 'a' });
    await engine.submit('gated', 0, { id: 'b' });
    work();
    await visit();
    await click('link', 'Awaiting a signal 1');
    await lists(ids, ['a']);
    await shows(page.locator('td.status'), 'Waits for approval');
    await openRow('a');
    await shows(verdict, /approval waits for a signal, with a deadline at .* \(in 2 d 23 h\)/);
    await shows(
      verdict,
      /soak sleeps until .* \(in 1 h 59 min\)[^]+ready checks until it gets an answer, with no deadline/,
    );
    await audit();

    const [dialog, value] = [page.getByRole('dialog'), page.getByLabel('Value, as JSON')];
    await click('button', 'Signal approval');
    await value.fill('{ by');
    await click('button', 'Send it');
    await shows(dialog, 'The value is not JSON');
    await value.fill('{ "by": 1 }');
    await click('button', 'Send it');
    await shows(dialog, /by: .*string/);
    expect(await value.inputValue()).toBe('{ "by": 1 }');
    await audit();
    await value.fill('{ "by": "ann" }');
    await click('button', 'Send it');
    await shows(line('Steps', 'approval'), 'Completed');
    expect((await engine.get('a')).outputs.approval).toEqual({ by: 'ann' });

    await click('button', 'Signal');
    expect(await page.getByLabel('Path').inputValue()).toBe('signOff');
    await click('button', 'Send it');
    await shows(history, /approval got its signal[^]+signOff got its signal/);
  });

  it('has no form for a signal that the server does not offer', async () => {
    const { main, verdict, engine, work, visit } = await open({ sagas });
    await engine.submit('release', 0, { id: 'a' });
    work();
    await visit('?id=a');
    await shows(verdict, 'approval waits for a signal');
    await lists(main.getByRole('button'), ['Cancel']);
  });
});
