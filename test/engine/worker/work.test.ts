import { BehaviorSubject } from 'rxjs';
import { SchemaVersionError } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { definition, request } from '../../../src/testing/store/fixtures.js';
import { fail, never, World } from '../world.js';

describe('a worker', () => {
  it('stores a step’s start before it runs, in one write with the end of the step before', async () => {
    const world = new World();
    const host = await world.boot({ a: {}, b: {} }).submit('x');
    const writes: unknown[] = [];
    host.intercept = (operation, call, [items]) => {
      if (operation === 'append') writes.push([world.trace(), items[0].records.map((it) => JSON.parse(it).type)]);
      return call();
    };
    host.work();
    await world.run();
    expect(writes).toEqual([
      [[], ['started', 'stepStarted']],
      [['a'], ['stepCompleted', 'stepStarted']],
      [
        ['a', 'b'],
        ['stepCompleted', 'completed'],
      ],
    ]);
  });

  it('emits an event only once it is stored', async () => {
    const world = new World();
    const host = await world.boot({ a: {} }).submit('x');
    host.intercept = (operation, call) => (operation === 'append' ? host.sleep(100).then(call) : call());
    const worker = host.work();
    const types = () => worker.values.map(({ type }) => type);

    await world.run(99);
    expect(types()).toEqual(['queued']);
    await world.run(100);
    expect(types()).toEqual(['queued', 'started', 'stepStarted']);
    await world.run(1);
    expect(worker.values.slice(3)).toMatchObject([
      { type: 'stepCompleted', step: 'a', output: 'A' },
      { type: 'completed', executionId: 'x', saga: 'job', outputs: { a: 'A' }, percent: 100 },
    ]);
  });

  it('runs at most maxConcurrent executions, oldest first', async () => {
    const world = new World();
    (await world.boot({ a: { takes: 100 } }).submit('1', '2', '3', '4', '5')).work({ maxConcurrent: 2 });
    await world.run(1_000);
    expect(world.calls.map(({ context, at }) => `${context.executionId}@${at}`).join(' ')).toBe(
      '1@0 2@0 3@100 4@100 5@200',
    );
  });

  it('claims nothing while paused, and gives back a claim that was on its way', async () => {
    const world = new World();
    const host = await world.boot({ a: {} }).submit('x');
    host.intercept = async (_, call) => (await Promise.all([call(), host.sleep(100)]))[0];
    const limit = new BehaviorSubject(1);
    host.work({ maxConcurrent: limit });
    await world.run(50);
    limit.next(0);
    await world.run(450);
    world.boot({ a: {} }).work();
    await world.run();
    expect(world.timeline()).toEqual(['w2 a 500']);
  });

  it('stores progress only when the percent moves', async () => {
    const world = new World();
    const result = async ({ progress }) => {
      for (let done = 1; done <= 400; done++) await host.sleep(1).then(() => progress(done / 10_000));
    };
    const host = await world.boot({ a: { result } }).submit('x');
    host.work();
    await world.run(300);
    expect(await host.engine.get('x')).toMatchObject({ status: 'running', percent: 3 });
    await world.run(100);
    expect((await world.log('x')).filter((record) => record === 'stepProgress a')).toHaveLength(4);
  });

  it('errors when the schema is newer than it knows', async () => {
    const world = new World();
    const host = world.boot({ a: {} });
    host.intercept = () => Promise.reject(new SchemaVersionError(2, 1));
    const worker = host.work();
    await world.run();
    expect(worker.error).toBeInstanceOf(SchemaVersionError);
    expect(world.clock.actions).toEqual([]);
  });

  it.each([
    [{}, 'engine.work: maxConcurrent must be'],
    [{ maxConcurrent: 1, period: -1 }, 'engine.work: period must be'],
    [undefined, 'engine.work: the options must be an object'],
  ])('refuses the options %j when it is made', (config, message) => {
    expect(() => new World().boot({ a: {} }).engine.work(config as never)).toThrow(message);
  });
});

describe('polls and wakes', () => {
  it('start this engine’s submission at once, and another’s at the next poll', async () => {
    const world = new World();
    const [host, other] = [world.boot({ a: {} }), world.boot({ a: {} })];
    host.work();
    await world.run(100);
    await host.submit('own');
    await world.run(100);
    await other.submit('foreign');
    await world.run(2_000);
    expect(world.timeline()).toEqual(['w1 a 100', 'w1 a 1000']);
  });

  it('start another engine’s submission at once if the store tells of it', async () => {
    const world = new World();
    world.boot({ a: {} }, { store: world.store }).work();
    await world.run(100);
    await world.boot({ a: {} }).submit('x');
    await world.run();
    expect(world.timeline()).toEqual(['w1 a 100']);
  });

  it('cost an idle worker one claim a period, and a look for schedules every ten', async () => {
    const world = new World();
    const host = world.boot({ a: {} });
    host.work({ period: 500 });
    await world.run(4_999);
    expect(host.operations).toEqual(['claim', 'readSchedules', ...Array(9).fill('claim')]);
  });

  it('hand what one worker gives back to another of the same engine at once', async () => {
    const world = new World();
    const host = await world.boot({ a: { takes: 100 }, b: {} }).submit('x');
    const first = host.work();
    await world.run(50);
    host.work();
    first.close();
    await world.run(2_000);
    expect(world.timeline()).toEqual(['w1 a 0', 'w1 b 100']);
  });

  it('start the next of a partition at once, also when only wakes claim', async () => {
    const world = new World();
    const host = world.boot({ a: { takes: 100 } });
    for (const id of ['1', '2']) await host.engine.submit('job', undefined, { id, partition: 'p' });
    host.work({ minConcurrent: 0 });
    await world.run(2_000);
    expect(world.timeline()).toEqual(['w1 a 0', 'w1 a 100']);
  });
});

describe('closing', () => {
  it('stores the output of a running member before it hands over', async () => {
    const world = new World();
    const stages = { group: [{ a: { takes: 100 }, b: { takes: 2_000 } }], c: {} };
    const first = (await world.boot(stages).submit('x')).work();
    await world.run(200);
    const second = world.boot(stages).work();
    first.close();
    await world.run(5_000);

    expect(first.completedAt).toBe(2_000);
    expect(world.timeline()).toEqual(['w1 a 0', 'w1 b 0', 'w2 c 2200']);
    expect(second.of('completed')).toMatchObject([{ outputs: { a: 'A', b: 'B', c: 'C' } }]);
  });

  it('keeps the lease of a step that outlasts it', async () => {
    const world = new World();
    const stages = { a: { takes: 20_000 } };
    const first = (await world.boot(stages).submit('x')).work();
    await world.run(100);
    world.boot(stages).work();
    first.close();
    await world.run(30_000);
    expect(world.trace()).toEqual(['a']);
    expect(first.of('completed')).toMatchObject([{ at: 20_000 }]);
  });

  const stops = {
    'closing aborts an interruptible step': [{ interruptible: true }, {}, 'close', 100],
    'closeTimeout aborts any step': [{}, { closeTimeout: 200 }, 'close', 300],
    'unsubscribing aborts any step': [{}, {}, 'unsubscribe', 100],
  } as const;
  it.each(Object.entries(stops))('%s, which runs again and spends no retry', async (_, [step, config, stop, at]) => {
    const world = new World();
    const stages = { a: {}, b: { takes: 1_000, ...step } };
    const host = await world.boot(stages).submit('x');
    const first = host.work(config);
    await world.run(100);
    first[stop]();
    await world.run(400);
    expect(world.calls[1]).toMatchObject({ end: 'aborted', endedAt: at });
    expect(world.clock.actions).toEqual([]);

    world.boot(stages).work();
    await world.run(1_000);
    expect(world.timeline()).toEqual(['w1 a 0', 'w1 b 0', 'w2 b 500']);
    const { idempotencyKey } = world.calls[1].context;
    expect(world.calls[2].context).toMatchObject({ attempt: 1, startedAt: 0, idempotencyKey });
    expect(await host.engine.get('x')).toMatchObject({ status: 'completed', steps: [{}, { attempts: 1 }] });
  });

  it.each([
    ['stops when asked', {}],
    ['has to be abandoned', { deaf: true, abortGrace: 50 }],
  ])('runs an aborted step that %s again for its output, though a cancel came first', async (_, step) => {
    const world = new World();
    const stages = { a: { takes: 1_000, ...step } };
    const host = await world.boot(stages).submit('x');
    const first = host.work();
    await world.run(100);
    await host.engine.cancel('x');
    await world.run(100);
    first.unsubscribe();
    await world.run(1_000);
    world.boot(stages).work();
    await world.run(2_000);

    expect(world.trace()).toEqual(['a', 'a', 'undo a']);
    expect(world.calls[2].context.output).toBe('A');
    expect(await host.engine.get('x')).toMatchObject({ status: 'cancelled' });
  });

  it('runs an aborted member again for its output, though its sibling had failed', async () => {
    const world = new World();
    const stages = { group: [{ a: { takes: 1_000 }, b: { result: fail() } }] };
    const first = (await world.boot(stages).submit('x')).work({ closeTimeout: 0 });
    await world.run(100);
    first.close();
    await world.run(100);
    world.boot(stages).work();
    await world.run(2_000);
    expect(world.trace()).toEqual(['a', 'b', 'a', 'undo a', 'undo b']);
    expect(world.calls[3].context.output).toBe('A');
  });

  it('holds the lease until an aborted step has settled', async () => {
    const world = new World();
    const stages = { a: { takes: 5_500, deaf: true }, b: {} };
    const first = (await world.boot(stages).submit('x')).work();
    await world.run();
    world.boot(stages).work();
    first.unsubscribe();
    await world.run(10_000);
    expect(world.timeline()).toEqual(['w1 a 0', 'w2 b 6000']);
  });

  it("keeps a retry's moment, and the count of attempts", async () => {
    const world = new World();
    const stages = { a: { result: fail(), retry: { count: 1, delay: 60_000 } } };
    const first = (await world.boot(stages).submit('x')).work();
    await world.run(100);
    first.close();
    await world.run(100);
    const second = world.boot(stages).work();
    await world.run(60_000);

    expect(first.completedAt).toBe(100);
    expect(world.timeline()).toEqual(['w1 a 0', 'w2 a 60000', 'w2 undo a 60000']);
    expect(second.of('stepFailed')).toMatchObject([{ attempts: 2 }]);
  });

  it('finishes a running compensation, and leaves the rest of the rollback', async () => {
    const world = new World();
    const stages = { a: {}, b: { result: fail(), undoTakes: 500, interruptible: true } };
    const first = (await world.boot(stages).submit('x')).work();
    await world.run(100);
    first.close();
    await world.run(500);
    const second = world.boot(stages).work();
    await world.run();
    expect(world.timeline().slice(2)).toEqual(['w1 undo b 0', 'w2 undo a 600']);
    expect(second.of('failed')).toMatchObject([{ error: { message: 'boom' } }]);
  });

  it('starts nothing if it has come before the subscription', async () => {
    const world = new World();
    const host = await world.boot({ a: {} }).submit('x');
    const worker = host.work({ close: AbortSignal.abort() });
    await world.run();
    expect(worker).toMatchObject({ values: [], completedAt: 0 });
    expect(await host.engine.get('x')).toMatchObject({ status: 'pending' });
  });

  it.each([
    ['fails', () => Promise.reject(new Error('no route'))],
    ['hangs', never],
  ])('ends within a lease while the store %s, and reports what is unconfirmed', async (_, outage) => {
    const world = new World();
    const host = await world.boot({ a: { takes: 1_000 }, b: {} }).submit('x');
    const worker = host.work();
    await world.run();
    worker.close();
    await world.run(500);
    host.intercept = outage;
    await world.run(10_000);

    expect(worker.completedAt).toBe(3_000);
    expect(worker.of('writeUnconfirmed')).toMatchObject([{ operation: 'write', executionIds: ['x'] }]);
    expect(world.clock.actions).toEqual([]);
  });

  it.each([
    ['stores', 900, 'stepCompleted'],
    ['gives up', 1_100, 'writeUnconfirmed'],
  ])('long after the close, %s a write that takes %i ms of a 3,000 ms lease', async (_, latency, type) => {
    const world = new World();
    const host = await world.boot({ a: { takes: 10_000 }, b: {} }).submit('x');
    const worker = host.work();
    await world.run();
    host.intercept = (operation, call) => (operation === 'append' ? host.sleep(latency).then(call) : call());
    worker.close();
    await world.run(20_000);
    expect(worker.values.at(-1)?.type).toBe(type);
    expect(worker.completedAt).toBe(10_000 + Math.min(latency, 1_000));
  });

  it('gives up a release that is never confirmed, though renewals are', async () => {
    const world = new World();
    const host = await world.boot({ a: { takes: 100 }, b: {} }).submit('x');
    host.cutOff('release');
    const worker = host.work();
    await world.run();
    worker.close();
    await world.run(10_000);
    expect(worker.completedAt).toBe(3_000);
    expect(worker.of('writeUnconfirmed')).toMatchObject([{ operation: 'moveLeases' }]);
  });
});

describe('a lease', () => {
  it('passes to another worker only once it has run out', async () => {
    const world = new World();
    const stages = { a: {}, b: { takes: 60_000 } };
    const first = await world.boot(stages).submit('x');
    first.work();
    await world.run();
    world.boot(stages).work({ period: 100 });
    await world.run(10_500);
    first.kill();
    await world.run(5_000);
    expect(world.timeline()).toEqual(['w1 a 0', 'w1 b 0', 'w2 b 13000']);
  });

  it('is counted from when its last confirmed renewal was sent', async () => {
    const world = new World();
    const host = await world.boot({ a: { takes: 60_000 } }).submit('x');
    const worker = host.work();
    await world.run();
    host.intercept = async (_, call) => (await Promise.all([call(), host.sleep(800)]))[0];
    await world.run(1_900);
    host.cutOff();
    await world.run(5_000);
    expect(world.calls).toMatchObject([{ end: 'aborted', endedAt: 4_000 }]);
    expect(worker.of('leaseLost')).toEqual([{ type: 'leaseLost', at: 4_000, executionIds: ['x'] }]);
  });

  it('survives a renewal that hangs', async () => {
    const world = new World();
    const host = await world.boot({ a: { takes: 9_000 } }).submit('x');
    host.intercept = (operation, call) => (operation === 'renew' && world.now === 1_000 ? never() : call());
    const worker = host.work();
    await world.run(9_000);
    expect(worker.of('leaseLost')).toEqual([]);
    expect(worker.of('completed')).toHaveLength(1);
  });

  it('that is lost is not claimed again while its step still runs', async () => {
    const world = new World();
    const host = await world.boot({ a: { takes: 3_000, deaf: true }, b: {} }, { lease: 1_000 }).submit('x');
    host.cutOff('renew');
    const worker = host.work({ maxConcurrent: 2, period: 100 });
    await world.run(4_000);
    expect(worker.of('leaseLost')).toMatchObject([{ at: 1_000 }]);
    expect(world.timeline()).toEqual(['w1 a 0', 'w1 b 3000']);
  });

  it.each([
    ['a write', 500, 500],
    ['a renewal', 60_000, 1_000],
  ])('is lost when %s is fenced, and nothing more is run or stored', async (_, takes, at) => {
    const world = new World();
    const worker = (await world.boot({ a: { takes }, b: {} }).submit('x')).work();
    await world.run(100);
    await world.store.moveLeases([{ id: 'x', epoch: 1 }], undefined);
    await world.store.claim(request({ worker: 'thief', sagas: [definition('job')] }));
    await world.run(70_000);

    expect(worker.of('leaseLost')).toMatchObject([{ at }]);
    expect(world.calls).toMatchObject([{ step: 'a', endedAt: at }]);
    expect(await world.log('x')).toEqual(['queued', 'started', 'stepStarted a']);
  });

  it.each(['claim', 'append'])(
    'that ran out while the process was frozen starts no step on the stale answer to its %s',
    async (frozenIn) => {
      const world = new World();
      const stages = { a: { takes: 100 }, b: { takes: 100 } };
      const first = await world.boot(stages).submit('x');
      first.work();
      await world.run(50);
      first.kill();
      await world.run(3_000);

      // A process that wakes up may read its sockets before its overdue timers fire.
      const host = world.boot(stages);
      host.intercept = async (operation, call) => {
        const answer = await call();
        if (operation !== frozenIn) return answer;
        host.cutOff();
        world.clock.frame += 5_000;
        return answer;
      };
      host.work();
      await world.run(200);
      expect(world.trace()).toEqual(frozenIn === 'claim' ? ['a'] : ['a', 'a']);
    },
  );

  it('is not reported lost because its own ending has freed it', async () => {
    const world = new World();
    const host = await world.boot({ a: { takes: 900 } }).submit('x');
    const worker = host.work();
    await world.run();
    host.intercept = async (operation, call) =>
      (await Promise.all([call(), host.sleep(operation === 'append' ? 300 : 0)]))[0];
    await world.run(2_000);
    expect(host.operations).toContain('renew');
    expect(worker.values.map(({ type }) => type).slice(-3)).toEqual(['stepStarted', 'stepCompleted', 'completed']);
  });

  it('that a claim brings too late is given back', async () => {
    const world = new World();
    const host = await world.boot({ a: {} }, { storeTimeout: 500 }).submit('x');
    host.intercept = async (_, call) => {
      host.reconnect();
      return (await Promise.all([call(), host.sleep(700)]))[0];
    };
    const worker = host.work();
    await world.run(900);
    expect(worker.of('storeFailed')).toMatchObject([{ operation: 'claim', at: 500 }]);
    expect(world.timeline()).toEqual(['w1 a 700']);
  });
});

describe('store trouble', () => {
  it.each([
    ['is lost', () => Promise.reject(new Error('reset'))],
    ['never comes', never],
  ])('with an answer that %s stores each record once, and runs each step once', async (_, trouble) => {
    const world = new World();
    const host = await world.boot({ a: {}, b: {}, c: {} }).submit('x');
    let appends = 0;
    host.intercept = (operation, call) => (operation === 'append' && ++appends === 2 ? call().then(trouble) : call());
    const worker = host.work();
    await world.run(2_000);

    expect(world.trace()).toEqual(['a', 'b', 'c']);
    const steps = ['a', 'b', 'c'].flatMap((step) => [`stepStarted ${step}`, `stepCompleted ${step}`]);
    expect(await world.log('x')).toEqual(['queued', 'started', ...steps, 'completed']);
    expect(worker.of('storeFailed')).toMatchObject([{ operation: 'write', executionIds: ['x'] }]);
    expect(worker.of('stepCompleted')).toHaveLength(3);
  });

  it.each([
    ['shorter than the lease repeats nothing', 1_500, ['a', 'b', 'c']],
    ['of ten minutes repeats only the step that it interrupted', 600_000, ['a', 'b', 'b', 'c']],
  ])('%s', async (_, outage, trace) => {
    const world = new World();
    const host = await world.boot({ a: {}, b: { takes: 200 }, c: {} }).submit('x');
    const worker = host.work();
    await world.run(100);
    host.cutOff();
    await world.run(outage);
    expect(world.trace()).toEqual(['a', 'b']);
    expect(worker.of('storeFailed')[0]).toMatchObject({ error: { message: 'no route' } });

    host.reconnect();
    await world.run(1_000);
    expect(world.trace()).toEqual(trace);
    expect(worker.of('completed')).toHaveLength(1);
  });
});

describe('a partition', () => {
  it('runs one execution at a time, in order, across sagas and workers', async () => {
    const world = new World();
    const boot = () =>
      world.boot({}, (host) => ({ sagas: ['one', 'two'].map((name) => host.define(name, { a: { takes: 300 } })) }));
    const { engine } = boot();
    for (const id of ['p1', 'q1', 'p2', 'p3', 'q2']) {
      await engine.submit(id.endsWith('2') ? 'two' : 'one', undefined, { id, partition: id[0] });
    }
    boot().work({ maxConcurrent: 1, period: 50 });
    boot().work({ period: 50 });
    await world.run(2_000);
    const starts = world.calls.map(({ context, at }) => `${context.executionId}@${at}`);
    expect(starts.sort()).toEqual(['p1@0', 'p2@300', 'p3@600', 'q1@0', 'q2@300']);
  });

  it('waits behind a stuck execution until that is resumed and ends', async () => {
    const world = new World();
    let broken = true;
    const host = world.boot({ a: { irreversible: true, result: () => broken && fail()() } });
    for (const id of ['1', '2']) await host.engine.submit('job', undefined, { id, partition: 'p' });
    host.work();
    await world.run(10_000);
    expect((await host.engine.list()).executions.map(({ status }) => status)).toEqual(['pending', 'stuck']);

    broken = false;
    await host.engine.resume('1');
    await world.run();
    expect(world.calls.map(({ context }) => context.executionId)).toEqual(['1', '1', '2']);
  });
});
