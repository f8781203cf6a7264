import { InvalidArgumentError, UnknownSagaError } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { fail, World } from '../world.js';

function open(step = {}) {
  const world = new World();
  const host = world.boot({ a: { takes: 100, ...step } });
  const submit = (id: string, options = {}) => host.engine.submit('job', 0, { id, ...options });
  const starts = () => world.calls.filter(({ undo }) => !undo).map(({ at, context }) => `${context.executionId} ${at}`);
  return { world, host, engine: host.engine, submit, starts };
}

describe('a delay', () => {
  it('keeps an execution pending until its time, which it shows', async () => {
    const { world, host, engine, submit, starts } = open();
    host.work();
    await world.run(1_000);
    expect(await submit('ms', { delay: 5_000 })).toMatchObject({ status: 'pending', wakeAt: 6_000 });
    await submit('date', { delay: new Date(3_250) });
    expect((await submit('past', { delay: new Date(0) })).wakeAt).toBeUndefined();
    expect((await engine.list()).executions.map(({ wakeAt }) => wakeAt)).toEqual([undefined, 3_250, 6_000]);
    expect(await engine.get('ms')).toMatchObject({ wakeAt: 6_000, cancellable: true });

    await world.run(10_000);
    expect(starts()).toEqual(['past 1000', 'date 3250', 'ms 6000']);
    expect((await engine.get('ms'))!.wakeAt).toBeUndefined();
  });

  it('holds back its partition, until it is cancelled', async () => {
    const { world, host, engine, submit, starts } = open();
    await submit('late', { delay: 1e9, partition: 'p', owner: 'ann' });
    await submit('next', { partition: 'p' });
    host.work();
    await world.run(5_000);
    expect((await engine.get('next'))!.blockedBy).toEqual({ type: 'partition', id: 'late', owner: 'ann' });
    const cancelled = await engine.cancel('late');
    expect([cancelled.status, cancelled.wakeAt, cancelled.cancellable]).toEqual(['cancelled', undefined, false]);
    await world.run(5_000);
    expect(starts()).toEqual(['next 5000']);
  });
});

describe('a priority', () => {
  it('goes before the order of submission', async () => {
    const { world, host, submit, starts } = open();
    for (const [id, priority] of Object.entries({ low: -(2 ** 31), old: 0, high: 2 ** 31 - 1, young: undefined })) {
      await submit(id, { priority });
    }
    host.work({ maxConcurrent: 1 });
    await world.run(1_000);
    expect(starts()).toEqual(['high 0', 'old 100', 'young 200', 'low 300']);
  });

  it('takes a failover past 5,000 backups, but for the one in its partition', async () => {
    const { world, host, engine, submit, starts } = open();
    for (let from = 0; from < 5_000; from += 1_000) {
      const ids = Array.from({ length: 1_000 }, (_, n) => `b${from + n}`);
      await engine.submitMany(ids.map((id) => ({ saga: 'job', input: 0, id, partition: id })));
    }
    host.work({ maxConcurrent: 1 });
    await world.run(50);
    await submit('failover', { partition: 'b4000', priority: 1 });
    await world.run(300);
    expect(starts()).toEqual(['b0 0', 'b4000 100', 'failover 200', 'b1 300']);
  });
});

describe('submit', () => {
  it.each([
    ['delay', NaN],
    ['delay', Infinity],
    ['delay', new Date(NaN)],
    ['delay', '5'],
    ['delay', null],
    ['priority', 2 ** 31],
    ['priority', 1.5],
    ['priority', '1'],
    ['transaction', null],
  ])('refuses the %s %o, and stores nothing', async (argument, value) => {
    const { engine, submit } = open();
    await expect(submit('x', { [argument]: value })).rejects.toMatchObject({ name: 'InvalidArgumentError', argument });
    expect(await engine.get('x')).toBeUndefined();
  });

  it('refuses a delay whose end no Date can hold', async () => {
    const { world, submit } = open();
    await world.run(1);
    await expect(submit('x', { delay: 8.64e15 })).rejects.toMatchObject({ argument: 'delay' });
    expect(await submit('x', { delay: new Date(8.64e15) })).toMatchObject({ wakeAt: 8.64e15 });
  });
});

describe('a limit', () => {
  it('pauses at 0, changes live, and is removed by {}', async () => {
    const { world, host, engine, starts } = open();
    await engine.setLimit('job', { maxActive: 0 });
    await host.submit('a', 'b', 'c', 'd');
    host.work();
    await world.run(500);
    expect((await engine.get('a'))!.blockedBy).toEqual({ type: 'limit', limit: 'maxActive', max: 0 });

    await engine.setLimit('job', { maxActive: 1 });
    await world.run(150);
    expect(await engine.limits()).toEqual([{ saga: 'job', maxActive: 1, active: 1, paused: false }]);
    await engine.setLimit('job', {});
    await world.run();
    expect(starts()).toEqual(['a 500', 'b 600', 'c 650', 'd 650']);
    expect(await engine.limits()).toEqual([]);
  });

  it('holds for eight workers that race for 500, while higher priorities arrive', async () => {
    const { world, engine, submit } = open();
    await engine.setLimit('job', { maxActive: 1 });
    for (let n = 0; n < 8; n++) {
      // Each hears of every write, as on PostgreSQL.
      const host = world.boot({ a: { takes: 3 } }, { store: world.store });
      host.work({ maxConcurrent: 1, minConcurrent: 0 });
    }
    for (let n = 0; n < 500; n++) {
      await submit(`e${n}`, { priority: n });
      await world.run(1);
    }
    await world.run(10_000, () => world.calls[499]?.end !== undefined);
    expect(world.calls).toHaveLength(500);
    expect(new Set(world.calls.map(({ by }) => by)).size).toBeGreaterThan(1);
    expect(world.calls.filter(({ at }, n) => n > 0 && at < world.calls[n - 1].endedAt!)).toEqual([]);
  });

  it('loses nothing with the holder of its only permit, ten times over', async () => {
    const { world, host, engine } = open();
    await engine.setLimit('job', { maxActive: 1 });
    const ids = Array.from({ length: 10 }, (_, n) => `e${n}`);
    await host.submit(...ids);
    let holder = world.boot({ a: { takes: 500 } });
    holder.work({ period: 100 });
    await world.run(100);
    for (const [round, id] of ids.entries()) {
      if (round % 2 === 0) holder.kill();
      else holder.cutOff();
      const last = holder;
      holder = world.boot({ a: { takes: 500 } });
      const worker = holder.work({ period: 100 });
      await world.run(3_700, () => worker.of('completed').length > 0);
      last.reconnect();
      await world.run(100);
      last.kill();
      expect(worker.of('completed')).toMatchObject([{ executionId: id }]);
      expect(await engine.count()).toMatchObject({ completed: round + 1, pending: Math.max(8 - round, 0) });
    }
  });

  it('for each owner lets another owner pass a backlog', async () => {
    const { world, host, engine, submit, starts } = open({ takes: 5_000 });
    await engine.setLimit('job', { maxActivePerOwner: 1 });
    await engine.submitMany(
      Array.from({ length: 1_000 }, (_, n) => ({ saga: 'job', input: 0, id: `a${n}`, owner: 'ann' })),
    );
    await submit('b', { owner: 'bob' });
    host.work();
    await world.run(1_000);
    expect(starts()).toEqual(['a0 0', 'b 0']);
    expect((await engine.get('a1'))!.blockedBy).toEqual({ type: 'limit', limit: 'maxActivePerOwner', max: 1 });
  });

  it('does not count a stuck execution', async () => {
    const { world, host, engine, starts } = open({ result: fail(), undo: fail(), compensateRetry: 0 });
    await engine.setLimit('job', { maxActive: 1 });
    (await host.submit('a', 'b')).work();
    await world.run(600_000, () => starts().length > 1);
    expect([(await engine.get('a'))!.status, starts().length]).toEqual(['stuck', 2]);
  });

  it('is refused if it is malformed, and the one before stays', async () => {
    const { engine } = open();
    await engine.setLimit('job', { maxActive: 5 });
    for (const limit of [
      undefined,
      5,
      { max: 5 },
      { maxActive: -1 },
      { maxActivePerOwner: 1.5 },
      { maxActive: null },
    ]) {
      await expect(engine.setLimit('job', limit as any)).rejects.toThrow(InvalidArgumentError);
    }
    await expect(engine.setLimit('jbo', { maxActive: 1 })).rejects.toThrow(UnknownSagaError);
    await engine.setLimit('retired', {});
    expect(await engine.limits()).toMatchObject([{ saga: 'job', maxActive: 5 }]);
  });
});
