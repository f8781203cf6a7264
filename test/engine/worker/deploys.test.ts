import { describe, expect, it } from 'vitest';
import { job, MINUTE, SECOND, Site } from '../trees/Site.js';

const steps = (site: Site, names: string, options?: object) =>
  names
    .split('')
    .reduce((saga, name) => (name === 'w' ? saga.waitFor(name) : saga.step(name, site.step())), job(options));

describe.each<[string, (saga: any) => any, string, string]>([
  ['a saga', (saga) => saga, '', ''],
  ['an item', (saga) => job().each('n', { saga, items: () => [1] }), 'n/', 'n/0/'],
])('a worker whose definition of %s lacks a node that was submitted', (_, wrap, within, path) => {
  async function submitted() {
    const site = new Site();
    await site.boot({}, { sagas: [wrap(steps(site, 'afb'))] }).submit('x');
    return site;
  }

  it('claims it once, says why, and leaves it to a worker that has the node', async () => {
    const site = await submitted();
    const old = site.start(wrap(steps(site, 'ab')));
    await old.submit('y');
    await site.run(MINUTE);
    const lacks = [`${within}f`];
    expect(old.worker.of('executionDeclined')).toMatchObject([{ executionIds: ['x'], lacks }]);
    expect(await site.get()).toMatchObject({ status: 'pending', blockedBy: { type: 'definition', lacks } });
    expect((await site.get('y')).status).toBe('completed');

    site.start(wrap(steps(site, 'afb')));
    await site.run(SECOND);
    expect(site.done.slice(2)).toEqual([`${path}a`, `${path}f`, `${path}b`]);
    expect(await site.get()).not.toHaveProperty('blockedBy');
  });

  it('does not pass it to and fro with one that lacks another', async () => {
    const site = await submitted();
    const hosts = ['ab', 'af'].map((names) => site.start(wrap(steps(site, names))));
    await site.run(MINUTE);
    expect(hosts.map(({ worker }) => worker.of('executionDeclined').length)).toEqual([1, 1]);
  });

  it('goes on without the node once it is named as removed', async () => {
    const site = await submitted();
    site.start(wrap(steps(site, 'ab')));
    await site.run(SECOND);
    site.start(wrap(steps(site, 'ab', { removed: ['f'] })));
    await site.run(SECOND);
    expect([site.done, (await site.get()).status]).toEqual([[`${path}a`, `${path}b`], 'completed']);
  });
});

it.each<[string, (saga: any) => any, string]>([
  ['a saga', (saga) => saga, ''],
  ['a child', (saga) => job().child('n', { saga, input: () => 1 }), 'n/'],
  ['an item', (saga) => job().each('n', { saga, items: () => [1] }), 'n/'],
])('an old worker leaves an execution in which a new one has run a new step of %s', async (_, wrap, within) => {
  const site = new Site();
  await site.boot({}, { sagas: [wrap(steps(site, 'awb'))] }).submit('x');
  const next = site.start(wrap(steps(site, 'afwb')));
  await site.run();
  next.kill();
  site.start(wrap(steps(site, 'awb')));
  await site.client.signal('x', (await site.get()).waitingFor[0]);
  await site.run(MINUTE);
  const blockedBy = { type: 'definition', lacks: [`${within}f`] };
  expect(await site.get()).toMatchObject({ status: 'running', blockedBy });
});

it('naming a container as removed covers what was in it', async () => {
  const site = new Site();
  const before = steps(site, 'a').child('c', { saga: steps(site, 'b'), input: () => 1 });
  await site.boot({}, { sagas: [before] }).submit('x');
  site.start(steps(site, 'a', { removed: ['c'] }));
  await site.run();
  expect([site.done, (await site.get()).status]).toEqual([['a'], 'completed']);
});
