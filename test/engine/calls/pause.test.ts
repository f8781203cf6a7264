import { createEngine, InvalidArgumentError, UnknownSagaError } from 'rxjs-juggle/engine';
import { expect, it } from 'vitest';
import { World } from '../world.js';

it('a pause outlasts setLimit, shows in get and limits, and ends at once', async () => {
  const world = new World();
  const host = world.boot({ a: {} });
  const { engine } = host;
  await engine.pause('job');
  await host.submit('x');
  await engine.setLimit('job', {});
  host.work();
  await world.run(5_500);
  expect((await engine.get('x'))?.blockedBy).toEqual({ type: 'pause' });
  expect(await engine.limits()).toMatchObject([{ saga: 'job', paused: true }]);

  await engine.unpause('job');
  await world.run(10);
  expect(world.timeline()).toEqual(['w1 a 5500']);
  expect(await engine.limits()).toEqual([]);
});

it('a process with no definitions pauses what is stored, and unpauses it after it is pruned', async () => {
  const world = new World();
  const { engine } = await world.boot({ a: {} }).submit('x');
  const operator = createEngine<any>({ sagas: [], store: world.store, scheduler: world.clock });
  await operator.pause('job');
  expect(await engine.limits()).toMatchObject([{ saga: 'job', paused: true }]);
  await engine.cancel('x');
  expect(await engine.prune({ finishedBefore: 1 })).toBe(1);
  await operator.unpause('job');
  expect(await engine.limits()).toEqual([]);
});

it.each(['pause', 'unpause'] as const)('%s refuses a misspelt name', async (call) => {
  const { engine } = new World().boot({ a: {} });
  await expect(engine[call]('jbo')).rejects.toThrow(UnknownSagaError);
  await expect(engine[call](undefined as never)).rejects.toThrow(InvalidArgumentError);
  expect(await engine.limits()).toEqual([]);
});
