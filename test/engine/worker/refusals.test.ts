import { describe, expect, it } from 'vitest';
import { type Stages, World } from '../world.js';

const LEASE = 3_000;

/** Runs `x` and `y` on one slot, with a store that refuses those writes of `x` that `refuses` picks. */
async function refusing(stages: Stages, refuses: (records: string) => boolean) {
  const world = new World();
  const host = await world.boot(stages).submit('x', 'y');
  host.intercept = (operation, call, [items]) =>
    operation === 'append' && items[0].id === 'x' && refuses(items[0].records.join())
      ? Promise.reject(new Error('row too big'))
      : call();
  return { world, host, worker: host.work({ maxConcurrent: 1 }) };
}

describe('a write that the store refuses', () => {
  it('for three leases makes its execution stuck, frees the slot, and can be resumed', async () => {
    const { world, host, worker } = await refusing({ a: {}, b: {} }, (records) => records.includes('"B"'));
    await world.run(3 * LEASE - 1);
    expect(world.trace('y')).toEqual([]);
    await world.run(LEASE);
    const error = { message: 'Its next write cannot be stored: Error: row too big' };
    const verdict = { reason: 'unwritable', error, percent: 50 };
    expect(await host.engine.get('x')).toMatchObject({ status: 'stuck', outputs: { a: 'A' }, ...verdict });
    expect(worker.of('stuck')).toMatchObject([verdict]);
    expect(await host.engine.get('y')).toMatchObject({ status: 'completed' });

    host.reconnect();
    await host.engine.resume('x');
    await world.run();
    expect([(await host.engine.get('x'))?.status, world.trace('x')]).toEqual(['completed', ['a', 'b', 'b']]);
  });

  it('aborts the steps beside it before the execution is stuck', async () => {
    const stages = { group: [{ a: {}, b: { takes: 60_000 } }] };
    const { world, worker } = await refusing(stages, (records) => records.includes('"A"'));
    await world.run(4 * LEASE);
    expect(world.calls[1]).toMatchObject({ step: 'b', end: 'aborted', endedAt: worker.of('stuck')[0].at });
  });

  it('frees the slot even if no write of that execution is taken', async () => {
    const { world, host, worker } = await refusing({ a: {} }, () => true);
    await world.run(3.5 * LEASE);
    expect(worker.of('completed')).toMatchObject([{ executionId: 'y' }]);
    host.reconnect();
    await world.run(2 * LEASE);
    expect(await host.engine.get('x')).toMatchObject({ status: 'completed' });
  });

  it('for less than three leases costs nothing', async () => {
    const { world, host } = await refusing({ a: {} }, (records) => records.includes('"A"'));
    await world.run(3 * LEASE - 100);
    host.reconnect();
    await world.run(LEASE);
    expect([(await host.engine.get('x'))?.status, world.trace('x')]).toEqual(['completed', ['a']]);
  });
});
