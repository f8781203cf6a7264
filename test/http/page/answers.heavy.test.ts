// What the page says of an action comes from the server's answer, and never from a guess.
import { NEVER } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { expect, it } from 'vitest';
import { ALL_ACTIONS } from '../rig.js';
import { release } from '../trees.js';
import { describePage, lists, open, shows } from './tab.js';

const final = defineSaga('final').step('drop', { irreversible: true, execute: () => NEVER });
const openAll = (config) => open({ sagas: [release, final], actions: ALL_ACTIONS, ...config });

const losingRequests = (request, _response, pass) => (request.method === 'POST' ? request.socket.destroy() : pass());
const losingAnswers = (_request, response, pass) => {
  response.writeHead = () => response.destroy();
  pass();
};

async function atSignal(config) {
  const tab = await openAll(config);
  await tab.engine.submit('release', 0, { id: 'a' });
  tab.work();
  await tab.visit('?id=a');
  await tab.click('button', 'Signal approval');
  await tab.page.getByLabel('Value, as JSON').fill('{ "by": "ann" }');
  return tab;
}

async function atDiscard(config) {
  const tab = await openAll(config);
  await tab.run('fragile', 'a', 'stuck');
  await tab.visit('?id=a');
  await tab.click('button', 'Discard');
  await tab.page.getByLabel('Note').fill('my note');
  return tab;
}

describePage('a question', () => {
  it('stays when somebody else answers the signal first, and says that yours was not sent', async () => {
    const { dialog, engine, audit } = await atSignal();
    await engine.signal('a', 'approval', { by: 'bob' });
    await shows(dialog, /Yours was not sent\. (approval has had a signal|The wait approval is over)/);
    await lists(dialog.getByRole('button'), ['Close']);
    await audit();
  });

  it('stays when it becomes too late to cancel, of which the step warned before it started', async () => {
    const { dialog, line, buttons, engine, work, visit, click } = await openAll({ actions: [] });
    await engine.submit('final', 0, { id: 'a' });
    await visit('?id=a');
    await shows(line('Steps', 'drop'), /irreversible\s+Not started/);
    await click('button', 'Cancel');
    work();
    await shows(dialog, 'Yours was not sent. It has begun an irreversible step.');
    await click('button', 'Close');
    await lists(dialog, []);
    await lists(buttons, []);
  });

  it('stays, with its note, when somebody else discards', async () => {
    const { page, dialog, engine } = await atDiscard();
    await engine.discard('a', { note: 'theirs' });
    await shows(dialog, 'Yours was not sent. It has been discarded.');
    expect(await page.getByLabel('Note').inputValue()).toBe('my note');
  });

  it('keeps the note of a request that failed, and says so when a discard at the same time won', async () => {
    const { page, dialog, engine, network, click } = await atDiscard();
    network.front = losingRequests;
    await click('button', 'Discard it');
    await shows(dialog, 'The result is unknown');
    network.front = async (request, _response, pass) => {
      if (request.method === 'POST') await engine.discard('a', { note: 'theirs' });
      pass();
    };
    await click('button', 'Discard it');
    await shows(dialog, 'had been discarded already, so your note was not stored');
    expect(await page.getByLabel('Note').inputValue()).toBe('my note');
  });

  it("says that another's value won after your request was lost", async () => {
    const { dialog, alerts, engine, network, click } = await atSignal();
    network.front = losingRequests;
    await click('button', 'Send it');
    await shows(dialog, 'The result is unknown');
    network.front = undefined;
    await engine.signal('a', 'approval', { by: 'bob' });
    await shows(dialog, 'It was refused. "approval" has had a signal with another value.');
    expect([await alerts.innerText(), (await dialog.innerText()).includes('again')]).toEqual(['', false]);
  });

  it('finds out that your value won after its answer was lost', async () => {
    const { dialog, alerts, network, click } = await atSignal();
    network.front = losingAnswers;
    await click('button', 'Send it');
    await shows(dialog, 'The result is unknown');
    network.front = undefined;
    await shows(alerts, 'Your signal is stored');
    await lists(dialog, []);
  });

  it('says what a signal takes, and that an early one is stored', async () => {
    const { page, dialog, alerts, line, click, audit } = await atSignal();
    await shows(dialog, 'This wait takes { "by": string }');
    await page.getByLabel('Path').fill('signOff');
    await shows(dialog, 'This wait takes any value, or none');
    await click('button', 'Send it');
    await shows(alerts, 'Your signal is stored. signOff gets it when that wait starts.');
    await shows(line('Steps', 'signOff'), 'Not started · signal stored');
    await audit();
  });

  it('sends an early signal to a wait in a race that has not started', async () => {
    const racing = defineSaga('racing').race('ready', (race) => race.waitFor('webhook').sleep('late', { due: 1_000 }));
    const { alerts, line, buttons, engine, visit, click } = await openAll({ sagas: [racing] });
    await engine.submit('racing', 0, { id: 'a' });
    await visit('?id=a');
    await click('button', 'Signal');
    await click('button', 'Send it');
    await shows(alerts, 'ready/webhook gets it when that wait starts');
    await shows(line('Steps', 'ready'), 'signal stored');
    await lists(buttons, ['Cancel', 'Force a discard']);
  });

  it.each([
    ['signal', atSignal, 'Send it', 'running'],
    ['discard', atDiscard, 'Discard it', 'stuck'],
  ])('says that authorize refused a %s, and keeps what was typed', async (refused, begin, button, status) => {
    const { dialog, engine, world, click } = await begin({ authorize: (_, { type }) => type !== refused });
    await click('button', button);
    await shows(dialog, `It was refused. You are not allowed to ${refused} this execution.`);
    expect(await dialog.locator('textarea').inputValue()).toMatch(/ann|my note/);
    expect([(await engine.get('a')).status, world.storeCalls.includes('signal')]).toEqual([status, false]);
  });

  it('outlasts a sign-in that expires, and an outage of the store', async () => {
    const { main, dialog, verdict, network, world, click } = await atDiscard();
    network.front = (_, response) => response.writeHead(302, { location: '/sign-in' }).end();
    await shows(main, 'You are not signed in');
    await click('button', 'Discard it');
    await shows(dialog, 'Your session has ended. Sign in in another tab');

    network.front = undefined;
    world.storeIsDown = true;
    await click('button', 'Discard it');
    await shows(dialog, 'The result is unknown. The store is unavailable.');
    world.storeIsDown = false;
    await click('button', 'Discard it');
    await shows(verdict, /It was discarded[^]+my note/);
  });
});
