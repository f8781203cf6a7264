import { Subject } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { damage, fail, never, type Stages, World } from '../world.js';

/** Starts execution `x`, and lets it run for 100 ms. */
async function begun(stages: Stages, config = {}) {
  const world = new World();
  const host = await world.boot(stages).submit('x');
  const worker = host.work(config);
  await world.run(100);
  return { world, host, worker };
}

/** Has a new worker take `x` as far as it goes. */
async function takeOver(world: World, stages: Stages, prepare = (_host: ReturnType<World['boot']>) => {}) {
  const host = world.boot(stages);
  prepare(host);
  const worker = host.work();
  await world.run(10_000);
  return { worker, x: await host.engine.get('x') };
}

describe('a worker that is closing', () => {
  it('tells an interruptible step why it is aborted', async () => {
    const { world, worker } = await begun({ a: { takes: 500, interruptible: true } });
    worker.close();
    const reason = { name: 'AbortError', message: 'The execution is being suspended' };
    expect(world.calls[0].context.signal.reason).toMatchObject(reason);
  });

  it('counts an attempt that fails meanwhile, and leaves its retry to the next worker', async () => {
    const stages = { a: { takes: 500, result: fail(), retry: { count: 1, delay: 60_000 } } };
    const { world, worker } = await begun(stages);
    worker.close();
    await world.run(400);
    expect(worker.completedAt).toBe(500);
    await world.run(60_000);
    await takeOver(world, stages);
    expect(world.calls.filter(({ undo }) => !undo).map(({ context }) => context.attempt)).toEqual([1, 2]);
  });

  it('stores the failure of a step that a cancel left with no retry', async () => {
    const stages = { a: { takes: 500, result: fail(), retry: 3 } };
    const { world, host, worker } = await begun(stages);
    await host.engine.cancel('x');
    await world.run();
    worker.close();
    await world.run(400);
    expect((await world.log('x')).at(-1)).toBe('stepFailed a');
  });

  it.each([
    ['stops', 10_000, { status: 'failed' }],
    ['is abandoned', 200, { status: 'stuck', reason: 'abandoned' }],
  ])('does not forgive a timeout that came before its abort, when the step %s', async (_, abortGrace, ending) => {
    const stages = { a: { takes: 500, deaf: true, timeout: 50, abortGrace } };
    const { world, worker } = await begun(stages, { closeTimeout: 0 });
    worker.close();
    await world.run(400);
    expect((await takeOver(world, stages)).x).toMatchObject(ending);
    expect(world.trace()).toEqual(['a', 'undo a']);
  });

  it('records no start of a compensation that it will not run', async () => {
    const { world, worker } = await begun({ a: {}, b: { result: fail(), undoTakes: 500 } });
    worker.close();
    await world.run(400);
    expect((await world.log('x')).at(-1)).toBe('compensationCompleted b');
  });

  it('leaves pending an execution that it had claimed but not begun', async () => {
    const world = new World();
    const { engine } = await world.boot({ a: {} }).submit('x');
    const close = new Subject<void>();
    engine.work({ maxConcurrent: 1, close }).subscribe(({ type }) => type === 'queued' && close.next());
    await world.run();
    expect([await world.log('x'), world.trace()]).toEqual([['queued'], []]);
  });

  it('runs the whole of a group whose first member closed it', async () => {
    const world = new World();
    const host = await world.boot({ group: [{ a: { execute: () => worker.close() }, b: {} }], c: {} }).submit('x');
    const worker = host.work();
    await world.run();
    expect((await world.log('x')).slice(-2)).toEqual(['stepCompleted a', 'stepCompleted b']);
    expect(worker.completedAt).toBe(0);
  });
});

describe('the next worker', () => {
  it('counts percent on from the steps that were completed or skipped', async () => {
    const stages = { a: {}, b: { when: () => false, weight: 2 }, c: { takes: 500, weight: 3 }, d: { weight: 4 } };
    const { world, host } = await begun(stages);
    host.kill();
    const { worker } = await takeOver(world, stages);
    expect(worker.of('stepCompleted').map(({ step, percent }) => `${step} ${percent}`)).toEqual(['c 60', 'd 99']);
  });

  it('starts no retry if a cancel comes between its claim and its first write', async () => {
    const stages = { a: { result: fail(), retry: { count: 1, delay: 60_000 } } };
    const { world, host } = await begun(stages);
    host.kill();
    await world.run(60_000);
    const { x } = await takeOver(world, stages, (next) => {
      next.intercept = async (operation, call) => {
        if (operation !== 'append') return call();
        next.reconnect();
        await world.boot(stages).engine.cancel('x');
        return call();
      };
    });
    expect([x?.status, world.trace()]).toEqual(['cancelled', ['a', 'undo a']]);
  });

  it('runs a cancelled retry again for its output, if that had begun', async () => {
    const stages = { a: { takes: 80, result: ({ attempt }) => (attempt === 1 ? fail()() : 'A'), retry: 1 } };
    const { world, host } = await begun(stages);
    host.kill();
    await world.boot(stages).engine.cancel('x');
    await takeOver(world, stages);
    expect(world.trace()).toEqual(['a', 'a', 'a', 'undo a']);
    expect(world.calls[3].context.output).toBe('A');
  });

  it('stores a change of steps, and emits no event for it', async () => {
    const { world, host } = await begun({ a: { takes: 500 } });
    host.kill();
    const { worker } = await takeOver(world, { a: {}, b: {} });
    expect(await world.log('x')).toContain('replanned');
    expect(worker.values.map(({ type }) => type)).not.toContain('replanned');
  });

  it('writes nothing in order to run an interrupted step again', async () => {
    const stages = { a: { result: never } };
    const { world, host } = await begun(stages);
    host.kill();
    let operations: string[] = [];
    await takeOver(world, stages, (next) => (operations = next.operations));
    expect(world.trace()).toEqual(['a', 'a']);
    expect(operations).not.toContain('append');
  });

  it('does not compensate a step that it ran again for a lost output and had to abandon', async () => {
    const { world, host } = await begun({ a: { result: () => new WeakMap(), undoTakes: 500 } });
    host.kill();
    const { x } = await takeOver(world, { a: { result: never, timeout: 10, abortGrace: 10 } });
    expect(x).toMatchObject({ status: 'stuck', reason: 'abandoned' });
    expect(world.trace()).toEqual(['a', 'undo a', 'a']);
  });
});

it("records no start of a retry that a sibling's failure overtook", async () => {
  const { world } = await begun({ group: [{ a: { execute: fail(), retry: 1 }, b: { execute: fail() } }] });
  const log = await world.log('x');
  expect(log).toContain('stepRetrying a');
  expect(log).not.toContain('retryStarted a');
});

describe('a resumed execution', () => {
  it('keeps its completed steps as they are when it goes forwards', async () => {
    const { host, worker } = await begun({ a: { irreversible: true }, b: { result: fail() } });
    worker.close();
    const { steps } = await host.engine.resume('x');
    expect(steps).toMatchObject([{ status: 'completed', finishedAt: 0 }, { status: 'pending' }]);
  });

  it('does not ask `when` again for the step that failed', async () => {
    let asked = 0;
    const { world, host } = await begun({ a: { irreversible: true, when: () => ++asked === 1, result: fail() } });
    await host.engine.resume('x');
    await world.run();
    expect([asked, world.trace()]).toEqual([1, ['a', 'a']]);
  });

  it('is pending if it was stuck before it started', async () => {
    const world = new World();
    const { engine } = await world.boot({ a: {} }).submit('x');
    const repair = damage(world, 'x', ([first, ...rest]) => [first.slice(1), ...rest]);
    const { worker, x } = await takeOver(world, { a: {} });
    worker.close();
    repair();
    expect([x?.status, (await engine.resume('x')).status]).toEqual(['stuck', 'pending']);
  });

  it('goes on with the interrupted compensation of an abandoned step', async () => {
    const stages = { a: { result: never, timeout: 10, abortGrace: 10, undoTakes: 500 } };
    const { world, host } = await begun(stages);
    host.kill();
    (await takeOver(world, { renamed: {}, a: {} })).worker.close();
    const { steps } = await world.boot(stages).engine.resume('x');
    expect(steps).toMatchObject([{ status: 'compensating' }]);
    await takeOver(world, stages);
    expect(world.trace()).toEqual(['a', 'undo a', 'undo a']);
  });
});
