import { describe, expect, it } from 'vitest';
import { job, MINUTE, SECOND, Site } from '../trees/Site.js';
import { fail } from '../world.js';

class Pausing extends Site {
  pause(paused = true) {
    return this.store.configure({ type: 'pause', saga: 'job', paused });
  }

  /** Pauses at 100 ms, and gives what was called by then or in the next minute, and what only afterwards. */
  async around(saga: any, config = {}, meanwhile = async () => {}) {
    const host = await this.begin(saga, config);
    await this.run(100);
    await this.pause();
    await meanwhile();
    await this.run(MINUTE);
    const before = this.done.splice(0);
    await this.pause(false);
    await this.run(MINUTE);
    return { host, calls: [before, this.done], status: (await this.get()).status };
  }
}

describe('a pause', () => {
  it.each([200, 5 * SECOND])(
    'lets an attempt of %i ms finish, even an interruptible one, and starts no other',
    async (takes) => {
      const site = new Pausing();
      const saga = job()
        .step('a', site.step({ takes, interruptible: true }))
        .step('b', site.step());
      expect(await site.around(saga)).toMatchObject({ calls: [['a'], ['b']], status: 'completed' });
    },
  );

  it('holds a retry, and spends none', async () => {
    const site = new Pausing();
    const saga = job().step('a', { execute: site.callback(fail(), 200), retry: 1 });
    expect(await site.around(saga)).toMatchObject({ calls: [['a'], ['a']], status: 'failed' });
  });

  it('holds a rollback, and the retry of a compensation', async () => {
    const site = new Pausing();
    const compensate = site.callback(({ attempt }) => attempt === 1 && fail()(), 200, 'undo ');
    const saga = job()
      .step('a', site.step())
      .step('b', { execute: fail(), compensate, compensateConfig: { retry: 1 } });
    expect((await site.around(saga)).calls).toEqual([
      ['a', 'undo b'],
      ['undo b', 'undo a'],
    ]);
  });

  it('stores a cancel, and a signal, for afterwards', async () => {
    for (const [method, args, after] of [
      ['cancel', [], 'undo a'],
      ['signal', ['w', 1], 'b'],
    ] as const) {
      const site = new Pausing();
      const saga = job().step('a', site.step()).waitFor('w').step('b', site.step());
      const { calls } = await site.around(saga, {}, () => site.client[method]('x', ...args));
      expect(calls).toEqual([['a'], [after]]);
    }
  });

  it('lets a deadline run on', async () => {
    const site = new Pausing();
    const saga = job({ deadline: 30 * SECOND })
      .step('a', site.step({ takes: 200 }))
      .step('b', site.step());
    expect(await site.around(saga)).toMatchObject({ calls: [['a'], ['undo a']], status: 'failed' });
  });

  it.each([
    ['at once by a hint', true, 2],
    ['within a period with none', false, 12],
  ])('stops the checks of a poll that keeps its slot: %s', async (_, hints, checks) => {
    const site = new Pausing();
    const saga = job().poll('p', { check: site.callback(() => site.now > MINUTE), every: 90 });
    const { calls, status } = await site.around(saga, hints ? { store: site.store } : {});
    expect([calls[0]!.length, status]).toEqual([checks, 'completed']);
  });
});
