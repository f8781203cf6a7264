import { firstValueFrom } from 'rxjs';
import { memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { append } from '../../src/testing/store/calls.js';
import { definition, request } from '../../src/testing/store/fixtures.js';
import { job, MINUTE, SECOND, Site } from './trees/Site.js';
import { fail, type Host } from './world.js';

const numbers = (count: number) => Array.from({ length: count }, (_, n) => n);
const MEGABYTE = 'x'.repeat(1_000_000);

const waitingChildren = (count: number) =>
  job().each('e', { saga: job().waitFor('w'), items: () => numbers(count), maxConcurrent: count });

/** Counts the records and signals that the store gives `host` from now on. */
function countGiven(host: Host) {
  const given = { count: 0 };
  host.intercept = async (operation, call) => {
    const answer = await call();
    const found = operation === 'claim' ? answer.claims : operation === 'read' ? answer : [];
    for (const it of found) given.count += it ? it.records.length + it.signals.length : 0;
    return answer;
  };
  return given;
}

describe('a long log', () => {
  it('is read once, and then only what is new, by signals, wakes, get and watch', async () => {
    const site = new Site();
    const host = await site.begin(waitingChildren(500));
    const { seq } = await site.stored();
    const given = countGiven(host);
    await Promise.all(numbers(20).map((n) => host.engine.signal('x', `e/${n}/w`)));
    await site.run(SECOND);
    await host.engine.get('x');
    expect(given.count).toBeLessThan(seq * 1.3);

    given.count = 0;
    await host.engine.signal('x', 'e/99/w', 'yes');
    await site.run(SECOND);
    const seen = host.observe(host.engine.watch('x'));
    await host.engine.history('x', { limit: 1 });
    await site.run();
    expect(given.count).toBeLessThan(12);
    expect(seen.values).toEqual([await site.get()]);
    expect((await host.engine.get('x')).waitingFor).toHaveLength(479);
  });

  it('is not taken for that of a later execution with its id', async () => {
    const site = new Site();
    const { engine } = site.start(job().step('a', site.step()));
    for (const input of [MEGABYTE, `${MEGABYTE}!`]) {
      await engine.submit('job', input, { id: 'x' });
      await site.run(1);
      expect((await engine.get('x')).outputs.a.length).toBe(input.length);
      await engine.prune({ finishedBefore: MINUTE });
    }
  });

  it.each(['get', 'watch'])('is not taken by %s for that of a database that has started afresh', async (call) => {
    const site = new Site();
    const host = site.boot({ a: {} });
    await host.engine.submit('job', MEGABYTE, { id: 'x' });
    await host.engine.get('x');
    await site.run(1);
    Object.assign(site.store, memoryStore({ scheduler: site.clock }));
    await host.engine.submit('job', 'new', { id: 'x' });
    const { input } = await (call === 'get' ? host.engine.get('x') : firstValueFrom(host.engine.watch('x')));
    expect((input as string).slice(0, 9)).toBe('new');
  });

  it('is watched as the store has it, after a restore has taken its last records away', async () => {
    const site = new Site();
    const host = site.boot({ a: {} });
    await host.engine.submit('job', MEGABYTE, { id: 'x' });
    await host.engine.cancel('x');
    Object.assign(site.store, memoryStore({ scheduler: site.clock }));
    await host.engine.submit('job', MEGABYTE, { id: 'x' });
    expect((await firstValueFrom(host.engine.watch('x'))).status).toBe('pending');
  });

  it('gives each get its own values', async () => {
    const site = new Site();
    const { engine } = site.start(job().step('a', site.step()));
    await engine.submit('job', [MEGABYTE], { id: 'x' });
    await site.run();
    const first = await engine.get('x');
    for (const value of [first.input, first.outputs.a]) value.push('mine');
    const { input, outputs } = await engine.get('x');
    expect([input.length, outputs.a.length]).toEqual([1, 1]);
  });

  it('is not read before a crash loop is judged', async () => {
    const site = new Site();
    const saga = job().step('a', site.step());
    await site.boot({}, { sagas: [saga] }).engine.submit('job', MEGABYTE, { id: 'x' });
    for (const n of numbers(5)) {
      await site.store.claim(request({ worker: `dies ${n}`, sagas: [definition('job')], lease: 1 }));
      await site.run(2);
    }
    const given = countGiven(site.start(saga));
    await site.run();
    expect([given.count, await site.get()]).toMatchObject([0, { status: 'stuck', reason: 'crashLoop' }]);
  });
});

describe('the size of an execution', () => {
  it('is bounded by refusing signals, and each that is accepted is taken', async () => {
    const site = new Site();
    const host = await site.begin(waitingChildren(40));
    const sent = await Promise.allSettled(numbers(40).map((n) => site.client.signal('x', `e/${n}/w`, MEGABYTE)));
    const refusals = sent.flatMap((it) => (it.status === 'rejected' ? it.reason : []));
    expect(refusals).toMatchObject(numbers(7).map(() => ({ name: 'UnstorableValueError', reason: 'size' })));

    await site.run(2 * SECOND);
    const [{ size }] = (await site.store.read([{ id: 'x', limit: 0 }])) as any;
    expect([host.worker.of('stepCompleted').length, size < 64 * 2 ** 20]).toEqual([66, true]);
    await site.client.signal('x', 'e/39/w', 'small');

    // Calls that come at once share the reading of what is new, even of a log that is this long.
    const given = countGiven(host);
    await Promise.all(numbers(3).map(() => host.engine.get('x')));
    expect(given.count).toBeLessThan(70);
  });

  /** Fills the log of `x` past `mebibytes` between two workers, and gives the execution a minute later. */
  async function filled(site: Site, saga: unknown, mebibytes: number) {
    (await site.begin(saga)).kill();
    const { epoch, seq, summary } = await site.stored();
    const padding = JSON.stringify({ v: 3, type: 'stepReturned', step: 'a', at: 0, percent: 0, x: '' });
    await append(site.store, 'x', epoch, seq, { records: [padding.padEnd(mebibytes * 2 ** 20)], summary });
    const { worker } = site.start(saga);
    await site.run(MINUTE);
    return worker.of('stuck');
  }
  const endless = { delay: 5 * SECOND };

  it('is bounded under endless retries, which hold it with nothing undone, and leave room to roll back', async () => {
    const site = new Site();
    let undoings = 0;
    const saga = job()
      .step('a', site.step({ undo: () => ++undoings < 2 && fail()(), compensateConfig: { retry: 1 } }))
      .step('b', { execute: site.callback(fail()), retry: endless });
    const error = { errors: [{ message: expect.stringContaining('limit of 64 MiB'), cause: { message: 'boom' } }] };
    expect([await filled(site, saga, 64), site.done]).toMatchObject([[{ reason: 'held', error }], ['a', 'b', 'b']]);

    await site.client.cancel('x');
    await site.client.resume('x');
    await site.run(SECOND);
    expect([site.done.slice(3), (await site.get()).status]).toEqual([['undo a', 'undo a'], 'cancelled']);
  });

  it('is bounded under the endless retries of a compensation', async () => {
    const site = new Site();
    const saga = job()
      .step('a', site.step({ undo: fail(), compensateConfig: { retry: endless } }))
      .step('b', { execute: fail() });
    const error = { errors: [{ message: 'boom' }, { message: expect.stringContaining('limit of 80 MiB') }] };
    expect([await filled(site, saga, 80), site.done]).toMatchObject([[{ error }], ['a', 'undo a', 'undo a']]);
  });
});
