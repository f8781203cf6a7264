import { describe, expect, it } from 'vitest';
import { numbers } from '../../support/timeline.js';
import type { Host } from '../world.js';
import { job, SECOND, Site } from './Site.js';

/** The size of each write that `host` makes from now on, in characters. */
function writesOf(host: Host): number[] {
  const sizes: number[] = [];
  host.intercept = (operation, call, [writes]) => {
    if (operation === 'append') sizes.push(JSON.stringify(writes).length);
    return call();
  };
  return sizes;
}

const sum = (sizes: number[]) => sizes.reduce((total, size) => total + size, 0);

it('a poll that parks 10,000 times has the log that it had after 10', async () => {
  const site = new Site();
  const saga = job().poll('p', { check: site.callback(() => false), every: 2 * SECOND });
  const host = await site.begin(saga, {}, { period: Infinity });
  await site.runTo(9 * 2 * SECOND);
  const { records, summary } = await site.stored();
  await site.runTo(9_999 * 2 * SECOND);

  expect([site.done.length, host.operations.filter((name) => name === 'park').length]).toEqual([10_000, 10_000]);
  const stored = await site.stored();
  expect([stored.records, stored.summary]).toEqual([records, summary]);
}, 180_000);

it('a repeat of 5,000 rounds writes once a round, and at the end no more than at the start', async () => {
  const site = new Site();
  const next = ({ index }: any) => (index < 5_000 ? index : undefined);
  const host = site.start(job().repeat('r', { saga: job().step('a', site.step()), next }));
  const writes = writesOf(host);
  await host.submit('x');
  await site.run();

  expect((await site.get()).outputs.r).toEqual(numbers(5_000).map((a) => ({ a })));
  expect(writes).toHaveLength(5_001);
  expect(sum(writes.slice(-100))).toBeLessThan(1.2 * sum(writes.slice(0, 100)));
  expect(host.operations.filter((name) => name === 'read')).toEqual([]);
});

describe('5,000 children that end in the same moment share a few writes, and lose no output', () => {
  it.each<[string, (later: Promise<void>) => any]>([
    ['steps', (later) => job().step('a', { execute: ({ input }: any) => later.then(() => input) })],
    ['waits', () => job().waitFor('a', { deadline: 2 * SECOND, fallback: ({ input }: any) => input })],
  ])('as %s', async (_, define) => {
    const site = new Site();
    const saga = define(site.boot({}).sleep(2 * SECOND));
    const host = await site.begin(job().each('e', { saga, items: () => numbers(5_000), maxConcurrent: 5_000 }));
    const writes = writesOf(host);
    await site.run(3 * SECOND);

    expect((await site.get()).outputs.e).toEqual(numbers(5_000).map((a) => ({ a })));
    expect(writes.length).toBeLessThan(5);
  });
});

describe('the size of a tree', () => {
  const large = 'x'.repeat(900_000);

  it('is limited for each value, and not for the output of a container', async () => {
    const site = new Site();
    const saga = job()
      .each('e', { saga: job().step('a', { execute: () => large }), items: () => numbers(3) })
      .step('sum', {
        execute: ({ outputs }: any) => outputs.e.reduce((total: number, { a }: any) => total + a.length, 0),
      });
    await site.begin(saga);
    expect((await site.get()).outputs.sum).toBe(2_700_000);
  });

  it('is held at the step that would pass 64 MiB of log, counting across wakes, and can still roll back', async () => {
    const site = new Site();
    const child = job()
      .sleep('nap', { due: ({ input }: any) => (input === 40 ? 2 * SECOND : 0) })
      .step('a', site.step({ result: () => large }));
    await site.begin(job().each('e', { saga: child, items: () => numbers(100) }));
    await site.run(10 * SECOND);
    const { reason, error } = await site.get();
    expect([reason, error.cause.message]).toEqual([
      'held',
      'Step "e/74/a" would pass the limit of 64 MiB of log in an execution',
    ]);
    const paths = numbers(75).map((n) => `e/${n}/a`);
    expect(site.done).toEqual(paths);
    await site.client.cancel('x');
    await site.client.resume('x');
    await site.run(10 * SECOND);
    // The output that was refused is lost, so its step runs again to give one to its compensation.
    expect(site.done).toEqual([...paths, 'e/74/a', ...paths.toReversed().map((path) => `undo ${path}`)]);
  });
});
