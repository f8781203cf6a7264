import { defineSaga } from 'rxjs-juggle';
import { testEngine } from 'rxjs-juggle/testing';
import { describe, expect, it } from 'vitest';
import { fail, World } from '../world.js';

const HOUR = 3_600_000;
const saga = (name: string, options: object) =>
  defineSaga(name, { onFailure: 'hold', ...options })
    .input<boolean>()
    .step('a', { execute: ({ input }) => input || fail()() });

async function backlog(count: number) {
  const world = new World();
  const host = world.boot({}, { sagas: [saga('job', { keep: 0 })], period: HOUR });
  for (let left = count; left > 0; left -= 500) {
    await host.engine.submitMany(Array.from({ length: 500 }, () => ({ saga: 'job', input: true, supersede: 'k' })));
  }
  await world.run(1);
  return { world, host, cancelled: async () => (await host.engine.count()).cancelled };
}

describe('keep', () => {
  it('deletes within an hour what has finished, but nothing stuck and nothing of other sagas', async () => {
    const { engine, advance } = testEngine({ sagas: [saga('job', { keep: 5 * HOUR }), saga('other', {})] });
    const ids = async () => (await engine.list()).executions.map(({ id }) => id);
    await engine.submit('job', true, { id: 'done' });
    await engine.submit('job', false, { id: 'stuck' });
    await engine.submit('other', true, { id: 'other' });
    await advance(5 * HOUR);
    expect(await ids()).toEqual(['other', 'stuck', 'done']);
    await advance(HOUR);
    expect(await ids()).toEqual(['other', 'stuck']);
  });

  it('is that of the newest definition, also of a saga that is no longer submitted', async () => {
    const [job, retired] = [saga('job', { keep: HOUR }), saga('retired', { keep: HOUR })];
    const { engine, advance, deploy } = testEngine({ sagas: [job, retired] });
    for (const name of ['job', 'retired']) await engine.submit(name, true);
    await deploy({ sagas: [saga('job', { version: 2 })], previous: [job, retired] });
    await advance(3 * HOUR);
    expect((await engine.list()).executions).toMatchObject([{ saga: 'job' }]);
  });

  it('rests between batches, and stops when its worker closes', async () => {
    const { world, host, cancelled } = await backlog(2_500);
    host.intercept = (operation, call) => (operation === 'prune' ? host.sleep(10).then(call) : call());
    await host.engine.pause('job');
    const worker = host.work();
    await world.run(55);
    expect(await cancelled()).toBe(1_499);
    await world.run(10);
    worker.close();
    await world.run(HOUR);
    expect(await cancelled()).toBe(499);
  });

  it('reports a failure, and tries again later', async () => {
    const { world, host, cancelled } = await backlog(500);
    host.cutOff('prune');
    const worker = host.work();
    await world.run(10);
    expect(worker.of('storeFailed')).toMatchObject([{ operation: 'prune' }]);
    host.reconnect();
    await world.run(HOUR);
    expect(await cancelled()).toBe(0);
  });
});
