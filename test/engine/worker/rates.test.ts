import fc from 'fast-check';
import { defineSaga } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { numbers } from '../../support/timeline.js';
import { HOUR, job, MINUTE, SECOND, Site, UNHURRIED } from '../trees/Site.js';
import { fail } from '../world.js';

const rate = { name: 'cloud', count: 10, per: SECOND };

/** A site whose calls are the ledger, kept outside the store. */
class Cloud extends Site {
  readonly saga = job().step('a', this.step({ rate }));

  get times() {
    return this.timed.map((line) => Number(line.split(' ').at(-1)));
  }

  /** The most calls in any span of `per`. */
  busiest(per = rate.per) {
    const { times } = this;
    return Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + per).length));
  }

  submit(count: number, saga = 'job', prefix = saga) {
    return this.client.submitMany(numbers(count).map((n) => ({ saga, input: n, id: `${prefix}${n}` })));
  }
}

const countOf = (hosts: any[], ...wanted: string[]) =>
  hosts.flatMap(({ operations }) => operations).filter((name) => wanted.includes(name)).length;

describe('a rate in the engine', () => {
  it('is kept across sagas and workers, and nearly used up, while those who wait park once', async () => {
    const site = new Cloud();
    const other = defineSaga('other').poll('p', { check: site.callback(() => true), every: 1, rate });
    const hosts = numbers(3).map(() => site.start([site.saga, other]));
    await site.submit(100);
    await site.submit(100, 'other');
    await site.run(30 * SECOND);
    expect([site.times.length, site.busiest()]).toEqual([200, 10]);
    expect(site.times.at(-1)! - site.times[0]!).toBeLessThan((19 * SECOND) / 0.95);
    expect(countOf(hosts, 'park')).toBeLessThanOrEqual(190);
    expect(countOf(hosts, 'park')).toBeGreaterThan(150);
  });

  it('spends no retry and no timeout, repeats no hook, and holds no slot', async () => {
    const site = new Cloud();
    const hourly = { ...rate, count: 1, per: HOUR };
    const hooks: number[] = [];
    const beforeExecute = ({ input }: any) => hooks.push(input);
    const saga = job().step('a', site.step({ rate: hourly, timeout: 5, beforeExecute }));
    site.start([saga, defineSaga('quick')], UNHURRIED, { maxConcurrent: 1 });
    await site.submit(3);
    await site.submit(1, 'quick');
    await site.run(2 * MINUTE);
    expect(await site.get('quick0')).toMatchObject({ status: 'completed' });
    await site.run(3 * HOUR);
    expect([site.times.map((at) => Math.floor(at / MINUTE)), hooks]).toEqual([
      [0, 60, 120],
      [0, 1, 2],
    ]);
    expect(await site.get('job2')).toMatchObject({ status: 'completed', steps: [{ attempts: 1 }] });
  });

  it.each([
    ['step', (site: Cloud, options: object) => job().step('a', site.step({ result: fail(), ...options })), 4],
    [
      'poll',
      (site: Cloud, options: object) => job().poll('a', { check: site.callback(fail()), every: 1, ...options }),
      3,
    ],
  ])('counts the retries of a %s, which keep their count while they are parked', async (_, define, calls) => {
    const site = new Cloud();
    await site.begin(define(site, { retry: 2, rate: { ...rate, count: 1, per: 5 * SECOND } }));
    await site.run(MINUTE);
    expect([site.times.length, site.busiest(5 * SECOND)]).toEqual([calls, 1]);
    expect(await site.get()).toMatchObject({ status: 'failed', steps: [{ attempts: 3 }] });
  });

  it('gives the items of one execution their turns, and parks it between them', async () => {
    const site = new Cloud();
    const saga = job().step('a', site.step({ rate: { ...rate, per: 5 * SECOND } }));
    const host = await site.begin(job().each('e', { saga, items: () => numbers(40), maxConcurrent: 40 }));
    await site.run(16 * SECOND);
    expect([site.times.length, site.busiest(5 * SECOND), countOf([host], 'park')]).toEqual([40, 10, 3]);
  });

  it('is kept after an outage in which every turn has passed', async () => {
    const site = new Cloud();
    const host = site.start(site.saga);
    await site.submit(100);
    await site.run(2_500);
    host.kill();
    await site.run(MINUTE);
    const hosts = [site.start(site.saga), site.start(site.saga)];
    await site.run(9 * SECOND);
    expect([site.times.length, site.busiest()]).toEqual([100, 10]);
    expect(countOf(hosts, 'park')).toBeLessThan(100);
  });

  it('makes nobody wait behind those who were cancelled', async () => {
    const site = new Cloud();
    site.start(job().step('a', { execute: site.callback(), rate }));
    const executions = await site.submit(200);
    await site.run(SECOND);
    await Promise.allSettled(executions.map(({ id }: any) => site.client.cancel(id)));
    await site.run(4 * SECOND);
    await site.submit(1, 'job', 'late');
    await site.run(SECOND);
    expect(await site.get('late0')).toMatchObject({ status: 'completed' });
  });

  it('starts nothing while the store cannot count it, and says so', async () => {
    const site = new Cloud();
    const host = site.start(site.saga);
    host.cutOff('swapRate');
    await site.submit(1);
    await site.run(5 * SECOND);
    expect([site.times, host.worker.of('storeFailed')[0].operation]).toEqual([[], 'swapRate']);
    host.reconnect();
    await site.run(SECOND);
    expect(site.times).toHaveLength(1);
  });

  it('does not keep a worker from closing', async () => {
    const site = new Cloud();
    const host = site.start(site.saga);
    host.cutOff('swapRate');
    await site.submit(1);
    await site.run(2 * SECOND);
    host.worker.close();
    await site.run();
    expect(host.worker.completedAt).toBe(2 * SECOND);
  });

  it('is kept whatever the delays and losses between workers and the store', async () => {
    const aLag = fc.constantFrom(0, 0, 3, 40, 400, 1_300);
    const aTrip = fc.record({ there: aLag, back: aLag, lost: fc.nat(7).map((n) => n === 0) });
    await fc.assert(
      fc.asyncProperty(fc.array(aTrip, { maxLength: 60 }), async (trips) => {
        const site = new Cloud();
        for (const host of numbers(3).map(() => site.start(site.saga))) {
          host.intercept = async (operation, call) => {
            const trip = operation === 'swapRate' ? trips.pop() : undefined;
            if (!trip) return call();
            await host.sleep(trip.there);
            const answer = await call();
            await host.sleep(trip.back);
            return trip.lost ? fail('lost')() : answer;
          };
        }
        await site.submit(45);
        await site.run(2 * MINUTE, () => site.times.length === 45);
        expect([site.times.length, site.busiest() <= 10]).toEqual([45, true]);
      }),
      { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 25) },
    );
  });

  it('gives up a start of which it hears too late', async () => {
    const site = new Cloud();
    const saga = job().step('a', site.step({ rate: { ...rate, count: 1 } }));
    const patient = { lease: MINUTE, storeTimeout: MINUTE };
    const slow = site.start(saga, patient, { maxConcurrent: 1 });
    let swaps = 0;
    slow.intercept = async (operation, call) => {
      const answer = await call();
      if (operation === 'swapRate' && ++swaps === 2) await slow.sleep(6_500);
      return answer;
    };
    await site.submit(2);
    await site.run();
    site.start(saga, patient);
    await site.run(MINUTE);
    expect([site.times.length, site.busiest()]).toEqual([2, 1]);
  });

  it('keeps its record in the store small', async () => {
    const site = new Cloud();
    site.start(job().step('a', site.step({ rate: { ...rate, count: 200, per: MINUTE } })), {}, { period: 20 });
    for (const n of numbers(300)) {
      await site.submit(1, 'job', `n${n}-`);
      await site.run(20 + (n % 7));
    }
    const { state } = await site.store.swapRate('cloud', { revision: 0, state: undefined });
    await site.run(MINUTE, () => site.times.length === 300);
    expect([state!.length < 2_500, site.times.length, site.busiest(MINUTE)]).toEqual([true, 300, 200]);
  });

  it('is refused if two sagas disagree about it', () => {
    const site = new Cloud();
    const other = defineSaga('other').step('a', { execute: () => {}, rate: { ...rate, per: 5 } });
    expect(() => site.start([site.saga, other])).toThrow('createEngine: the rate "cloud" must be 10 per 1000 ms');
  });
});
