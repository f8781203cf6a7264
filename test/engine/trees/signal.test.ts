import { lastValueFrom } from 'rxjs';
import { defineSaga, InvalidInputError } from 'rxjs-juggle';
import { ConflictError, InvalidArgumentError, NotFoundError, UnknownSagaError } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { fail } from '../world.js';
import { HOUR, job, MINUTE, SECOND, Site } from './Site.js';

/** Expects a signal to be refused, and to leave the store as it was. */
async function expectRefusal(site: Site, args: unknown[], type: any, message: string | RegExp) {
  const before = await site.stored();
  const signalling = site.client.signal(...args);
  await expect(signalling).rejects.toThrow(type);
  await expect(signalling).rejects.toThrow(message);
  expect(await site.stored()).toEqual(before);
}

describe('a wait gets a signal', () => {
  const asking = (site: Site) =>
    job()
      .step('a', site.step({ takes: 500 }))
      .waitFor('w')
      .step('z', site.step());

  it.each([
    ['while the execution is pending', -1, 1_500],
    ['in an earlier step', 200, 500],
    ['while it is parked, within a poll', 5_200, 6_000],
  ])('from another process %s', async (_, at, goesOn) => {
    const site = new Site();
    const host = site.start(asking(site));
    await host.engine.submit('job', 'i', { id: 'x', delay: at < 0 ? SECOND : undefined });
    await site.run(Math.max(at, 0));
    await site.client.signal('x', 'w', 'yes');
    await site.run(10 * SECOND);
    expect(site.timed.at(-1)).toBe(`z ${goesOn}`);
    expect((await site.get()).outputs.w).toBe('yes');
    expect(host.worker.of('leaseLost')).toEqual([]);
  });

  it('at once from its own process', async () => {
    const site = new Site();
    const { engine } = await site.begin(asking(site));
    await site.run(5_200);
    await engine.signal('x', 'w');
    await site.run();
    expect(site.timed).toEqual(['a 0', 'z 5200']);
  });

  it.each(['before', 'after'])('that is stored just %s the write that parks it', async (when) => {
    const site = new Site();
    const host = await site.begin(asking(site));
    host.intercept = async (operation, call) => {
      if (operation === 'park' && when === 'before') await site.client.signal('x', 'w', 'yes');
      const answer = await call();
      if (operation === 'park' && when === 'after') await site.client.signal('x', 'w', 'yes');
      return answer;
    };
    await site.run(1_500);
    expect(await site.get()).toMatchObject({ status: 'completed', outputs: { w: 'yes' } });
  });

  it('while a sibling runs, which it does not disturb', async () => {
    const site = new Site();
    await site.begin(job().parallel((group: any) => group.waitFor('w').step('s', site.step({ takes: 10 * SECOND }))));
    await site.run(2_200);
    await site.client.signal('x', 'w', 1);
    await site.run(MINUTE);
    expect([site.done, (await site.get()).steps[0].finishedAt]).toEqual([['s'], 3 * SECOND]);
  });

  it('as its schema parsed it, and as a copy of every type', async () => {
    const site = new Site();
    const schema = z.string().transform((text) => new Map([[BigInt(text), new Date(0)]]));
    const { engine } = await site.begin(job().waitFor('w', { schema }));
    await engine.signal('x', 'w', '7');
    await site.run();
    expect((await site.get()).outputs).toEqual({ w: new Map([[7n, new Date(0)]]) });
  });

  it('for a child that is not yet known', async () => {
    const site = new Site();
    const each = { saga: job().waitFor('ok'), items: () => [0, 1] };
    const { engine } = await site.begin(job().waitFor('w').each('e', each));
    for (const path of ['e/1/ok', 'e/0/ok', 'w']) await engine.signal('x', path, path);
    await site.run();
    expect((await site.get()).outputs.e).toEqual([{ ok: 'e/0/ok' }, { ok: 'e/1/ok' }]);
  });

  it("in each round of a repeat, and an earlier round's deadline does nothing", async () => {
    const site = new Site();
    const round = job().waitFor('ok', { deadline: 5 * SECOND });
    const next = ({ index }: any) => (index < 2 ? index : undefined);
    const { engine } = await site.begin(job().repeat('r', { saga: round, next }));
    await site.runTo(SECOND);
    await engine.signal('x', 'r/0/ok', 'one');
    await site.runTo(5_500);
    await engine.signal('x', 'r/1/ok', 'two');
    await site.run(MINUTE);
    expect(await site.get()).toMatchObject({ status: 'completed', outputs: { r: [{ ok: 'one' }, { ok: 'two' }] } });
  });

  it('that came while its execution was stuck going forward', async () => {
    const site = new Site();
    const { engine } = await site.begin(
      job()
        .step('a', { execute: () => {}, irreversible: true })
        .waitFor('w', { deadline: SECOND }),
    );
    await site.run(MINUTE);
    await engine.signal('x', 'w', 'late');
    await site.run(MINUTE);
    expect((await site.get()).status).toBe('stuck');
    await engine.resume('x');
    await site.run();
    expect(await site.get()).toMatchObject({ status: 'completed', outputs: { w: 'late' } });
  });
});

describe('of a signal and a deadline', () => {
  const saga = job().waitFor('w', { deadline: 10 * SECOND, fallback: () => 'missed' });

  it('the signal wins if it is stored first, though no worker ran until after the deadline', async () => {
    const site = new Site();
    (await site.begin(saga)).kill();
    await site.run(9 * SECOND);
    await site.client.signal('x', 'w', 'yes');
    await site.run(HOUR);
    site.start(saga);
    await site.run();
    expect((await site.get()).outputs).toEqual({ w: 'yes' });
  });

  it('the signal wins if it overtakes the write of the miss', async () => {
    const site = new Site();
    const host = await site.begin(saga);
    host.intercept = async (operation, call) => {
      if (operation === 'append') await site.client.signal('x', 'w', 'yes');
      return call();
    };
    await site.run(MINUTE);
    expect((await site.get()).outputs).toEqual({ w: 'yes' });
  });

  it('the deadline wins if its write overtakes the signal, which then says so', async () => {
    const site = new Site();
    const longer = saga.waitFor('more');
    await site.begin(longer);
    const sender = site.boot({}, { sagas: [longer] });
    sender.intercept = async (operation, call) => {
      if (operation === 'signal') await sender.sleep(2);
      return call();
    };
    await site.runTo(10 * SECOND - 1);
    const refusal = sender.engine.signal('x', 'w', 'yes').catch((error) => error);
    await site.run(SECOND);
    expect(await refusal).toBeInstanceOf(ConflictError);
    expect((await site.get()).outputs).toEqual({ w: 'missed' });
  });
});

describe('a second signal', () => {
  it('resolves if it is equal, and is a conflict if not, before and after the end', async () => {
    const site = new Site();
    await site.begin(job().waitFor('w'));
    await site.client.signal('x', 'w', { by: 'a', at: new Date(1) });
    for (const status of ['running', 'completed']) {
      const before = await site.stored();
      await site.client.signal('x', 'w', { at: new Date(1), by: 'a' });
      expect([await site.stored(), before.summary.status]).toEqual([before, status]);
      await expectRefusal(site, ['x', 'w', { by: 'b' }], ConflictError, '"w" has had a signal with another value');
      await site.run(SECOND);
    }
  });

  it('loses to the first when they are sent together', async () => {
    const site = new Site();
    await site.begin(job().waitFor('w'));
    const answers = await Promise.allSettled([1, 2, 1].map((value) => site.client.signal('x', 'w', value)));
    await site.run(SECOND);
    expect(answers.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect((await site.get()).outputs).toEqual({ w: 1 });
  });
});

describe('a signal is refused, and changes nothing', () => {
  const inner = job().waitFor('ok');
  const tree = job()
    .waitFor('w', { schema: z.object({ by: z.string() }) })
    .step('s', { execute: () => {} })
    .sleep('nap', { due: 1 })
    .child('c', { saga: inner, input: () => 1 })
    .each('e', { saga: inner, items: () => [1] });

  it.each([
    ...['nope', '', 's', 'nap', 'c', 'w/ok', 'c/0/ok', 'e/ok', 'e/0', 'e/01/ok', 'e/-1/ok', 'e/10000/ok', '/w', 'w/'],
    7,
    undefined,
  ])('for the path %j', async (path) => {
    const site = new Site();
    await site.begin(tree);
    await expectRefusal(site, ['x', path, 1], InvalidArgumentError, /path must be a waitFor of saga "job"/);
  });

  it.each([
    ['the schema refuses', 'w', { by: 7 }, InvalidInputError, /the signal for "w": by: /],
    ['cannot be stored', 'c/ok', () => {}, Error, /The signal for "c\/ok".*function/],
    ['is too large', 'c/ok', 'x'.repeat(2 ** 20 + 1), Error, /The signal for "c\/ok".*1 MiB/],
  ])('for a value that %s, and a good one is still taken', async (_, path, value, type, message) => {
    const site = new Site();
    await site.begin(tree);
    await expectRefusal(site, ['x', path, value], type, message);
    await site.client.signal('x', path, { by: 'a' });
    expect((await site.stored()).signals).toHaveLength(1);
  });

  it.each([
    ['y', NotFoundError, 'no execution y'],
    ['no id', InvalidArgumentError, /id must be/],
  ])('for the id %j', async (id, type, message) => {
    const site = new Site();
    await site.begin(tree);
    await expectRefusal(site, [id, 'c/ok', 1], type, message);
  });

  const failing = (undo: object) => job().step('a', { execute: fail(), compensate: fail(), ...undo });
  const missing = job().waitFor('ok', { deadline: 1 });

  it.each([
    ['its wait is over', job().waitFor('w', { deadline: 1, fallback: () => 0 }), 'w'],
    ['its wait is over', job().waitFor('w', { when: () => false }), 'w'],
    ['its wait is over', job().child('c', { saga: inner, input: () => 1, when: () => false }), 'c/ok'],
    ['its wait is over', job().each('e', { saga: missing, items: () => [1], maxFailures: 1 }), 'e/0/ok'],
    ['the execution is rolling back', failing({ compensateConfig: { retry: { delay: HOUR } } }), 'last'],
    ['the execution is rolling back', failing({}), 'last'],
    ['the execution has ended as failed', failing({ compensate: undefined }), 'last'],
  ])('when %s (%#)', async (why, saga, path) => {
    const site = new Site();
    await site.begin(saga.waitFor('last'));
    await site.run(10);
    await expectRefusal(site, ['x', path, 1], ConflictError, `"${path}" takes no signal: ${why}`);
  });

  it('after a cancel that no worker has heard of', async () => {
    const site = new Site();
    (await site.begin(tree)).kill();
    await site.client.cancel('x');
    await expectRefusal(site, ['x', 'c/ok', 1], ConflictError, 'rolling back');
  });

  it('by a process that lacks the version of its saga', async () => {
    const site = new Site();
    await site.begin(tree);
    site.start(job({ version: 2 }).waitFor('w'));
    await expectRefusal(site, ['x', 'w', 1], UnknownSagaError, /no version 1 of saga "job". Add .* to `previous`/);
  });

  it.each([
    ['version', job({ version: 2 }), /no version 2 of saga "job". Deploy that version to this process/],
    ['definition', job(), /saga "job" without the wait "added". Deploy the definition that has it/],
  ])('by a process with an older %s, which says what to do', async (_, newer, message) => {
    const site = new Site();
    await site.begin(newer.waitFor('w').waitFor('added'));
    site.client = site.boot({}, { sagas: [job().waitFor('w')] }).engine;
    await expectRefusal(site, ['x', 'added', 1], UnknownSagaError, message);
  });
});

it('a process can signal a version that is newer than the one it submits', async () => {
  const site = new Site();
  const newer = job({ version: 2 }).waitFor('w');
  await site.begin(newer);
  await site.boot({}, { sagas: [job().waitFor('old')], previous: [newer] }).engine.signal('x', 'w', 1);
  await site.run(SECOND);
  expect((await site.get()).status).toBe('completed');
});

it('a signal is judged by the version under which its execution was submitted', async () => {
  const site = new Site();
  const old = job().waitFor('old');
  (await site.begin(old)).kill();
  const { engine } = site.start(job({ version: 2 }).waitFor('new'), { previous: [old] });
  await expectRefusal(site, ['x', 'new', 1], InvalidArgumentError, '"new"');
  await engine.saga('job').signal('x', 'old', 1);
  await site.run();
  expect((await site.get()).status).toBe('completed');
});

describe('engine.saga', () => {
  const sagas = [job().waitFor('w'), defineSaga('other').waitFor('w')];

  it('gets, watches and signals the executions of its saga', async () => {
    const site = new Site();
    const { get, watch, signal } = (await site.begin(sagas)).engine.saga('job');
    expect(await get('x')).toEqual(await site.get());
    const last = lastValueFrom(watch('x'));
    await signal('x', 'w', 7);
    await site.run();
    expect(await last).toMatchObject({ status: 'completed', outputs: { w: 7 } });
  });

  it.each(['x', 'unknown'])("knows another saga's id as little as any: %s", async (id) => {
    const site = new Site();
    const host = await site.begin(sagas);
    const other = host.engine.saga('other');
    const watcher = host.observe(other.watch(id));
    await site.run();
    expect([await other.get(id), watcher.values, watcher.error]).toEqual([undefined, [], new NotFoundError(id)]);
    await expect(other.signal(id, 'w', 1)).rejects.toEqual(new NotFoundError(id));
    expect((await site.stored()).signals ?? []).toEqual([]);
  });

  it('refuses a name that the engine lacks', () => {
    expect(() => new Site().start(sagas).engine.saga('jbo')).toThrow(new UnknownSagaError('jbo'));
  });
});

describe('a signal that could never be used is refused', () => {
  it.each([
    ["the wait's", () => job().waitFor('w', { deadline: MINUTE }), 'w'],
    ["the saga's", () => job({ deadline: MINUTE }).waitFor('w'), 'w'],
    ["a child's", () => job().child('c', { saga: job({ deadline: MINUTE }).waitFor('w'), input: () => 1 }), 'c/w'],
  ])('after %s deadline, though no worker has had time for that', async (_, define, path) => {
    const site = new Site();
    const long = defineSaga('long').step('l', site.step({ takes: 3 * MINUTE }));
    const { engine } = await site.begin([define(), long], {}, { maxConcurrent: 1 });
    await engine.submit('long', undefined);
    await site.run(2 * MINUTE);
    await expectRefusal(site, ['x', path, 'late'], ConflictError, 'its deadline has passed');
    await site.run(2 * MINUTE);
    expect(await site.get()).toMatchObject({ status: 'failed', error: { name: 'DeadlineError' } });
  });

  it('for an item past the end of its list', async () => {
    const site = new Site();
    await site.begin(job().each('reviews', { saga: job().waitFor('verdict'), items: () => [1, 2] }));
    await expectRefusal(site, ['x', 'reviews/2/verdict', 'yes'], ConflictError, '"reviews" has only 2 items');
    await site.client.signal('x', 'reviews/1/verdict', 'yes');
  });
});
