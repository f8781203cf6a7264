import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { numbers } from '../../support/timeline.js';
import { HOUR, job, SECOND, Site, UNHURRIED } from './Site.js';

const each = (saga: any, count: number, options = {}) =>
  job().each('e', { saga, items: () => numbers(count), maxConcurrent: count, ...options });

describe('a wake of an execution with many waiting items', () => {
  it('sets no timer for those that it does not concern, and they keep their deadlines', async () => {
    const site = new Site();
    const child = job().waitFor('w', { deadline: ({ input }) => HOUR + input, fallback: () => 'late' });
    const host = await site.begin(each(child, 300), UNHURRIED);
    const timers = vi.spyOn(host.scheduler, 'schedule');
    await host.engine.signal('x', 'e/7/w', 'yes');
    await site.run();
    expect(timers.mock.calls.length).toBeLessThan(30);

    await site.run(2 * HOUR);
    const { outputs, finishedAt } = await site.get();
    expect([outputs.e, finishedAt]).toEqual([numbers(300).map((n) => ({ w: n === 7 ? 'yes' : 'late' })), HOUR + 299]);
  });

  it('comes to the same events and percents as one that takes up every item', async () => {
    const define = (site: Site) => {
      const inner = job()
        .step('a', site.step({ weight: 3 }))
        .race('r', (race: any) => race.waitFor('w').sleep('s', { due: ({ input }) => (input + 1) * 20 * SECOND }))
        .step('b', site.step());
      return each(each(inner, 2).waitFor('w'), 3);
    };
    const paths = numbers(3).flatMap((n) => [`e/${n}/w`, `e/${n}/e/0/r/w`, `e/${n}/e/1/r/w`]);

    async function play(order: string[], cancels: boolean, forgets: boolean) {
      const site = new Site();
      const host = await site.begin(define(site));
      host.intercept = (operation, call, [writes]) => {
        if (forgets && operation === 'park') writes[0].memo = undefined;
        return call();
      };
      for (const path of order) {
        await site.run(6.5 * SECOND);
        await host.engine.signal('x', path).catch(() => {});
      }
      await site.run(SECOND);
      if (cancels) await host.engine.cancel('x').catch(() => {});
      await site.run(60 * SECOND);
      const told = host.worker.values.map(({ at, type, step }) => `${at} ${type} ${step}`).sort();
      return [told, new Map(host.worker.values.map(({ at, percent }) => [at, percent]))];
    }

    const property = fc.asyncProperty(fc.shuffledSubarray(paths), fc.boolean(), async (order, cancels) => {
      expect(await play(order, cancels, false)).toEqual(await play(order, cancels, true));
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});
