import { of } from 'rxjs';
import { runSaga } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { numbers } from '../../support/timeline.js';
import { fail } from '../world.js';
import { HOUR, job, MINUTE, SECOND, Site } from './Site.js';

const HOLD = { onFailure: 'hold' };

/** A site with a bug, which makes its `buggy` steps throw until it is mended. */
class Buggy extends Site {
  mended = false;

  buggy(options: object = {}) {
    const result = () => {
      if (!this.mended) throw new TypeError('bug');
    };
    return this.step({ result, ...options });
  }

  async resume(ms = SECOND) {
    this.mended = true;
    await this.client.resume('x');
    await this.run(ms);
    return this.get();
  }

  async ending(saga: any, ms = SECOND) {
    await this.begin(saga);
    await this.run(ms);
    const { status, reason } = await this.get();
    return reason ?? status;
  }
}

describe('a failure that holds', () => {
  const three = (site: Buggy) => job(HOLD).step('a', site.step()).step('b', site.buggy()).step('c', site.step());

  it('undoes nothing, and resume goes on from the step that failed', async () => {
    const site = new Buggy();
    await site.begin(three(site));
    const { status, reason, error } = await site.get();
    expect([status, reason, error.cause.message]).toEqual(['stuck', 'held', 'bug']);
    expect(error.message).toBe('The execution is held, and nothing was undone: "b"');
    expect(await site.resume()).toMatchObject({ status: 'completed', error: undefined });
    expect(site.done).toEqual(['a', 'b', 'b', 'c']);
  });

  it('is rolled back by a resume that follows a cancel, the failed step included', async () => {
    const site = new Buggy();
    await site.begin(three(site));
    await site.client.cancel('x');
    await site.run(MINUTE);
    expect(site.done).toEqual(['a', 'b']);
    expect(await site.resume()).toMatchObject({ status: 'cancelled' });
    expect(site.done).toEqual(['a', 'b', 'undo b', 'undo a']);
  });

  it('is rolled back by a cancel that comes while its siblings settle', async () => {
    const site = new Buggy();
    const saga = job(HOLD).parallel((it: any) => it.step('a', site.step({ takes: 5_000 })).step('b', site.buggy()));
    await site.begin(saga);
    await site.client.cancel('x');
    await site.run(MINUTE);
    expect([(await site.get()).status, site.done]).toEqual(['failed', ['a', 'b', 'undo a', 'undo b']]);
  });

  it('stops its siblings, which resume starts again, and takes their signals meanwhile', async () => {
    const site = new Buggy();
    await site.begin(job(HOLD).parallel((it: any) => it.waitFor('w').step('b', site.buggy())));
    await site.client.signal('x', 'w', 'yes');
    expect(await site.resume()).toMatchObject({ status: 'completed', outputs: { w: 'yes' } });
  });

  it('is undone once, with the items that it stopped, if a later failure rolls back', async () => {
    const site = new Buggy();
    const item = job().step('m', site.buggy());
    const saga = job()
      .each('e', { saga: item, items: () => [1, 2], maxConcurrent: 4, ...HOLD })
      .step('z', site.step({ result: fail() }));
    await site.begin(saga);
    expect(await site.resume()).toMatchObject({ status: 'failed' });
    expect(site.done.filter((line) => line.startsWith('undo'))).toEqual(['undo z', 'undo e/1/m', 'undo e/0/m']);
  });

  it('stays held through a crash, after which the error is a rebuilt one', async () => {
    const site = new Buggy();
    const onFailure = vi.fn((error) => (error instanceof TypeError ? 'hold' : 'rollBack'));
    const saga = job({ onFailure }).parallel((it: any) =>
      it.step('a', site.step({ takes: 900 })).step('b', site.buggy()),
    );
    (await site.begin(saga)).kill();
    site.start(saga);
    await site.run(MINUTE);
    expect([(await site.get()).reason, onFailure.mock.calls.length]).toEqual(['held', 1]);
  });

  it.each([
    ['the saga', (slow: any) => slow(job({ deadline: MINUTE, ...HOLD }))],
    ['a child', (slow: any) => job(HOLD).child('c', { saga: slow(job({ deadline: MINUTE })), input: () => 1 })],
  ])('may be the deadline of %s, which resume lifts', async (_, define) => {
    const site = new Buggy();
    const saga = define((it: any) => it.step('a', site.step()).sleep('s', { due: 2 * MINUTE }));
    expect(await site.ending(saga, 2 * MINUTE)).toBe('held');
    expect(await site.resume(3 * MINUTE)).toMatchObject({ status: 'completed' });
  });

  it('keeps a deadline that has not passed', async () => {
    const site = new Buggy();
    await site.begin(job({ deadline: MINUTE }).step('b', site.buggy(HOLD)).sleep('s', { due: HOUR }));
    expect(await site.resume(2 * MINUTE)).toMatchObject({ status: 'failed', finishedAt: MINUTE });
  });

  it('rolls back under runSaga, which cannot resume', () => {
    const site = new Buggy();
    of(1)
      .pipe(runSaga(three(site)))
      .subscribe();
    expect(site.done).toEqual(['a', 'b', 'undo b', 'undo a']);
  });
});

describe('onFailure', () => {
  it.each([
    [undefined, undefined, undefined, undefined, 'failed'],
    ['hold', undefined, undefined, undefined, 'held'],
    ['hold', 'rollBack', undefined, undefined, 'failed'],
    [undefined, 'rollBack', 'hold', undefined, 'held'],
    ['hold', 'hold', 'hold', 'rollBack', 'failed'],
    [undefined, undefined, undefined, 'hold', 'held'],
  ])('of saga %s, container %s, child %s and step %s ends %s', async (outer, container, inner, step, expected) => {
    const site = new Buggy();
    const saga = job({ onFailure: inner }).step('b', site.buggy({ onFailure: step }));
    const parent = job({ onFailure: outer }).each('e', { saga, items: () => [1], onFailure: container });
    expect(await site.ending(parent)).toBe(expected);
  });

  it.each([
    ['gives "rollBack"', () => 'rollBack', 'failed'],
    ['throws', fail(), 'held'],
    ['gives nothing', () => {}, 'held'],
    ['rejects', async () => fail()(), 'held'],
  ])('that %s ends %#', async (_, onFailure, expected) => {
    const site = new Buggy();
    expect(await site.ending(job({ onFailure }).step('b', site.buggy()))).toBe(expected);
  });

  it('never holds a failure that is tolerated, but does the next', async () => {
    for (const [count, expected] of [
      [1, 'completed'],
      [2, 'held'],
    ] as const) {
      const site = new Buggy();
      const saga = job(HOLD).each('e', {
        saga: job().step('b', site.buggy()),
        items: () => numbers(count),
        maxFailures: 1,
      });
      expect(await site.ending(saga)).toBe(expected);
      expect(site.done.filter((line) => line.startsWith('undo'))).toEqual(['undo e/0/b']);
    }
  });

  it("never holds the failure of a race's loser", async () => {
    const site = new Buggy();
    const saga = job(HOLD).race('r', (it: any) =>
      it.step('a', site.step({ takes: 1 })).step('b', site.buggy({ takes: 5 })),
    );
    expect([await site.ending(saga), site.done.at(-1)]).toEqual(['completed', 'undo r/b']);
  });

  it('is checked', () => {
    expect(() => job({ onFailure: 'stop' })).toThrow('onFailure must be "rollBack", "hold" or a function');
    expect(() => job().waitFor('w', { onFailure: true })).toThrow('onFailure must be');
  });
});

it('an execution that outgrows a limit is held, whatever its onFailure', async () => {
  const site = new Buggy();
  const saga = job({ onFailure: 'rollBack' })
    .step('a', site.step())
    .each('e', { saga: job(), items: () => numbers(10_001) });
  expect([await site.ending(saga), site.done]).toEqual(['held', ['a']]);
  expect((await site.get()).error.cause).toMatchObject({
    name: 'RangeError',
    message: expect.stringContaining('10,000'),
  });
});
