import { ConflictError, createEngine, InvalidArgumentError, NotFoundError } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { damage, World } from '../world.js';

describe('a forced discard', () => {
  it('aborts what runs, undoes nothing, and lets the partition move on', async () => {
    const world = new World();
    const host = world.boot({ a: {}, b: { takes: 500 }, c: {} });
    for (const id of ['x', 'y']) await host.engine.submit('job', undefined, { id, partition: 'p' });
    host.work();
    await world.run(100);

    const discarded = await host.engine.discard('x', { force: true, note: 'Deleted by hand' });
    expect(discarded).toMatchObject({ status: 'discarded', note: 'Deleted by hand', outputs: { a: 'A' } });
    await world.run(1_000);
    expect(world.calls[1]).toMatchObject({ step: 'b', end: 'aborted', endedAt: 100 });
    expect([world.trace('x'), world.trace('y')]).toEqual([
      ['a', 'b'],
      ['a', 'b', 'c'],
    ]);
    expect(await host.engine.discard('x', { force: true })).toMatchObject({ note: 'Deleted by hand' });
  });

  it('stops a worker that hears no hints at its next look', async () => {
    const world = new World();
    (await world.boot({ a: { takes: 60_000 } }, { lease: 30_000 }).submit('x')).work();
    await world.run(100);
    await world.boot({ a: {} }).engine.discard('x', { force: true });
    await world.run(10_000);
    expect(world.calls).toMatchObject([{ end: 'aborted', endedAt: 1_000 }]);
  });

  it('frees the quota of an execution whose version is gone, from a process with no definitions', async () => {
    const world = new World();
    const old = world.boot({ a: { takes: 60_000 } });
    await old.engine.setLimit('job', { maxActivePerOwner: 1 });
    await old.engine.submit('job', undefined, { id: 'x', owner: 'acme' });
    old.work();
    await world.run(10);
    old.kill();
    const next = world.boot({ a: {} }, (host) => ({ sagas: [host.define('job', { a: {} }, 2)] }));
    await next.engine.submit('job', undefined, { id: 'y', owner: 'acme' });
    next.work();
    await world.run(10_000);
    expect((await next.engine.get('y'))?.blockedBy?.type).toBe('limit');

    await createEngine({ sagas: [], store: world.store, scheduler: world.clock }).discard('x', { force: true });
    await world.run(1_000);
    expect((await next.engine.get('y'))?.status).toBe('completed');
  });

  it('gets past a worker that writes or claims between its read and its write', async () => {
    const world = new World();
    const stages = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`s${n}`, { takes: 10 }]));
    const operator = await world.boot(stages).submit('x');
    world.boot(stages).work();
    operator.intercept = async (operation, call) => {
      if (operation === 'append') await world.run(15);
      return call();
    };
    expect((await operator.engine.discard('x', { force: true })).status).toBe('discarded');
    await world.run(5_000);
    expect(world.trace()).toEqual(['s0', 's1']);
  });

  it('takes one that is pending, and one whose log cannot be read', async () => {
    const world = new World();
    const { engine } = await world.boot({ a: {} }).submit('pending', 'damaged');
    damage(world, 'damaged', ([, ...rest]) => ['{', ...rest]);
    for (const id of ['pending', 'damaged']) await engine.discard(id, { force: true });
    expect(await engine.count()).toMatchObject({ pending: 0, discarded: 2 });
    expect((await engine.get('pending'))?.steps).toMatchObject([{ name: 'a', status: 'pending' }]);
  });

  it('refuses what has finished, what is unknown, and a force that is no boolean', async () => {
    const world = new World();
    const host = await world.boot({ a: {} }).submit('x');
    await expect(host.engine.discard('x', { force: 'false' as never })).rejects.toThrow(InvalidArgumentError);
    await expect(host.engine.discard('x')).rejects.toThrow('only a stuck one is discarded without force');
    host.work();
    await world.run(10);
    await expect(host.engine.discard('x', { force: true })).rejects.toThrow(ConflictError);
    await expect(host.engine.discard('y', { force: true })).rejects.toThrow(NotFoundError);
    expect((await host.engine.get('x'))?.status).toBe('completed');
  });
});
