import fc from 'fast-check';
import { defineSaga } from 'rxjs-juggle';
import { ConflictError, NotFoundError } from 'rxjs-juggle/engine';
import { describe, expect, it } from 'vitest';
import { append, read, signal } from '../../../src/testing/store/calls.js';
import { damage, fail, type Host, World } from '../world.js';

const idsOf = (page: any) => page.executions.map(({ id }: any) => id).join('');
const told = (events: readonly any[]) => events.map(({ type, step }) => (step ? `${type} ${step}` : type));

/** `x` is stuck, and `next` waits behind it. */
async function withStuck() {
  const world = new World();
  const result = ({ executionId }: any) => (executionId === 'x' ? fail('no way back')() : 'B');
  const host = world.boot({ a: {}, b: { irreversible: true, compensate: undefined, retry: 1, result } });
  for (const id of ['x', 'next']) await host.engine.submit('job', 'the input', { id, partition: 'p' });
  const worker = host.work();
  await world.run(5_000);
  return { world, host, worker, engine: host.engine };
}

async function wholeHistory({ engine }: Host, id: string, limit: number) {
  const pages = [await engine.history(id, { limit })];
  for (let cursor; (cursor = pages.at(-1)!.cursor);) pages.push(await engine.history(id, { limit, cursor }));
  expect(pages.slice(0, -1).filter(({ events }) => events.length !== limit)).toEqual([]);
  expect(pages.at(-1)!.events).not.toEqual([]);
  return pages.flatMap(({ events }) => events);
}

describe('discard', () => {
  it('ends a stuck execution for good, keeps its error and the note, and lets its partition move on', async () => {
    const { world, engine } = await withStuck();
    const { error, ...stuck } = (await engine.get('x'))!;
    expect(stuck).toMatchObject({ status: 'stuck', cancellable: false });
    expect((await engine.get('next'))!.blockedBy).toEqual({ type: 'partition', id: 'x' });
    const before = world.trace('x');

    const discarded = { status: 'discarded', reason: 'irreversible', error, finishedAt: 5_000 };
    expect(await engine.discard('x', { note: 'Mended by hand' })).toMatchObject(discarded);
    await world.run();
    expect((await engine.get('next'))!.status).toBe('completed');
    expect(await engine.discard('x', { note: 'Again' })).toMatchObject({ ...discarded, note: 'Mended by hand' });
    expect((await engine.list({ status: 'discarded' })).executions).toMatchObject([discarded]);
    await expect(engine.resume('x')).rejects.toThrow('is discarded, and only a stuck one can be resumed');
    await expect(engine.cancel('x')).rejects.toThrow('was discarded');
    await world.run(5_000);
    expect(world.trace('x')).toEqual(before);
    expect(await engine.prune({ finishedBefore: 5_001 })).toBe(2);
  });

  it('ends one whose log is unreadable', async () => {
    const world = new World();
    const host = await world.boot({ a: {} }).submit('x');
    damage(world, 'x', ([, ...rest]) => ['{', ...rest]);
    host.work();
    await world.run();
    expect(await host.engine.discard('x', { note: 'Lost' })).toMatchObject({
      status: 'discarded',
      reason: 'unreadable',
      note: 'Lost',
    });
    expect(told((await host.engine.history('x')).events)).toEqual(['stuck', 'discarded']);
  });

  it('refuses any other execution, and a bad note', async () => {
    const { engine } = await withStuck();
    await expect(engine.discard('next')).rejects.toThrow(ConflictError);
    await expect(engine.discard('nobody')).rejects.toThrow(NotFoundError);
    await expect(engine.discard('x', { note: 'x'.repeat(4_097) })).rejects.toMatchObject({ argument: 'note' });
    expect(await engine.count()).toMatchObject({ stuck: 1, pending: 1, discarded: 0 });
  });

  it.each([
    ['discard', 'resume', 'discarded'],
    ['resume', 'discard', 'running'],
  ] as const)('tells the loser when %s and %s race', async (first, second, status) => {
    const { engine, worker } = await withStuck();
    worker.unsubscribe();
    expect(await Promise.allSettled([engine[first]('x'), engine[second]('x')])).toMatchObject([
      { value: { status } },
      { reason: expect.any(ConflictError) },
    ]);
  });
});

describe('list', () => {
  it('pages back to where it came from, and on to what has arrived since', async () => {
    const host = await new World().boot({ a: {} }).submit(...'abcde'.split(''));
    const page = (cursor?: string) => host.engine.list({ limit: 2, cursor });
    const first = await page();
    const second = await page(first.cursor);
    const third = await page(second.cursor);
    expect([first, second, third].map(idsOf)).toEqual(['ed', 'cb', 'a']);
    expect([first.newerCursor, third.cursor]).toEqual([undefined, undefined]);
    expect(await page(third.newerCursor)).toEqual(second);
    expect(await page(second.newerCursor)).toEqual(first);

    await host.submit('f');
    const again = await page(second.newerCursor);
    expect([again, await page(again.newerCursor)].map(idsOf)).toEqual(['ed', 'f']);
  });

  it('leads back from a page that has become empty', async () => {
    const { engine } = await new World().boot({ a: {} }).submit(...'abc'.split(''));
    const page = (cursor?: string) => engine.list({ status: 'pending', limit: 1, cursor });
    const middle = await page((await page()).cursor);
    for (const id of 'ac') await engine.cancel(id);
    const [older, newer] = [await page(middle.cursor), await page(middle.newerCursor)];
    expect([older, newer, await page(older.newerCursor), await page(newer.cursor)].map(idsOf)).toEqual([
      '',
      '',
      'b',
      'b',
    ]);
  });

  it('filters by partition', async () => {
    const { engine } = new World().boot({ a: {} });
    for (const [id, partition] of ['ap', 'bq', 'cp']) await engine.submit('job', 0, { id, partition });
    expect(idsOf(await engine.list({ partition: 'p' }))).toBe('ca');
    await expect(engine.list({ partition: '' })).rejects.toMatchObject({ argument: 'partition' });
    await expect(engine.list({ waitingForSignal: 'yes' as any })).rejects.toMatchObject({
      argument: 'waitingForSignal',
    });
  });
});

describe('count', () => {
  it('gives every status, by saga and owner, up to 10,000', async () => {
    const { engine } = new World().boot({ a: {} });
    const batch = Array.from({ length: 1_000 }, () => ({ saga: 'job', input: 0 }));
    for (let n = 0; n < 10; n++) await engine.submitMany(batch);
    for (const id of 'ab') await engine.submit('job', 0, { id, owner: 'ann' });
    await engine.cancel('a');

    const none = {
      pending: 0,
      running: 0,
      compensating: 0,
      completed: 0,
      failed: 0,
      cancelled: 0,
      stuck: 0,
      discarded: 0,
    };
    expect(await engine.count()).toEqual({ ...none, pending: 10_000, cancelled: 1 });
    expect(await engine.count({ owner: 'ann' })).toEqual({ ...none, pending: 1, cancelled: 1 });
    expect(await engine.count({ saga: 'other' })).toEqual(none);
  });
});

describe('history', () => {
  it('tells what happened, with errors and without values', async () => {
    const { world, engine } = await withStuck();
    await engine.resume('x');
    await world.run(5_000);
    await engine.discard('x', { note: 'Enough' });
    const { events, cursor } = await engine.history('x');

    const failing = ['stepStarted b', 'stepRetrying b', 'retryStarted b', 'stepFailed b', 'stuck'];
    expect(told(events)).toEqual([
      ...['queued', 'started', 'stepStarted a', 'stepCompleted a'],
      ...[...failing, 'resumed', ...failing, 'discarded'],
    ]);
    expect(cursor).toBeUndefined();
    expect(events[3]).toEqual({ type: 'stepCompleted', step: 'a', at: 0 });
    expect(events[5]).toMatchObject({ attempt: 2, error: new Error('no way back') });
    expect(events.at(-1)).toEqual({ type: 'discarded', at: 10_000, note: 'Enough' });
    expect(JSON.stringify(events)).not.toContain('the input');
  });

  it('tells of a takeover, and of waits and signals by their paths', async () => {
    const world = new World();
    const sagasOf = (host: Host) => {
      const part = defineSaga('part').waitFor('approval');
      const job = defineSaga('job')
        .step('slow', { execute: () => host.sleep(100) })
        .each('parts', { saga: part, items: () => ['the item'] });
      return { sagas: [job] };
    };
    const [first, second] = [world.boot({}, sagasOf), world.boot({}, sagasOf)];
    const { engine } = await second.submit('x');
    first.work();
    await world.run(50);
    first.kill();
    second.work();
    await world.run(10_000);
    await second.submit('y');
    const waiting = async (waitingForSignal: boolean) => idsOf(await engine.list({ waitingForSignal }));
    expect([await waiting(true), await waiting(false)]).toEqual(['x', 'y']);
    await engine.signal('x', 'parts/0/approval', 'the signal');
    await world.run(2_000);

    const { events } = await engine.history('x');
    expect(told(events).slice(2, 5)).toEqual(['stepStarted slow', 'takenOver', 'stepCompleted slow']);
    const approval = events.filter((event) => 'step' in event && event.step === 'parts/0/approval');
    expect(approval.map(({ type }) => type)).toEqual(['stepStarted', 'stepWaiting', 'signalled', 'stepCompleted']);
    expect(approval[2].at).toBe(10_050);
    expect(events).toContainEqual(expect.objectContaining({ type: 'stepExpanded', step: 'parts', count: 1 }));
    expect(JSON.stringify(events)).not.toMatch(/the item|the signal/);
  });

  it('gives each event once, in full pages of any size, wherever signals and takeovers fall', async () => {
    const line = fc.record({ type: fc.constantFrom('stepCompleted', 'replanned'), takenOver: fc.boolean() });
    const property = fc.asyncProperty(
      fc.array(line, { minLength: 1 }),
      fc.array(fc.nat(12), { maxLength: 4 }),
      fc.integer({ min: 1, max: 5 }),
      async (lines, signalTimes, limit) => {
        const world = new World();
        const host = world.boot({ a: {} });
        await host.submit('x');
        const { summary } = (await read(world.store, 'x'))!;
        const records = lines.map((it, at) => JSON.stringify({ v: 1, ...it, at, step: `s${at}` }));
        await append(world.store, 'x', 0, 1, { records, summary });
        for (const [n, at] of signalTimes.entries()) {
          await signal(world.store, 'x', `s${n}`, { value: JSON.stringify({ at }) });
        }

        const whole = told(await wholeHistory(host, 'x', 1_000));
        expect(told(await wholeHistory(host, 'x', limit))).toEqual(whole);
        expect(whole.filter((it) => it === 'takenOver')).toHaveLength(lines.filter((it) => it.takenOver).length);
        expect(whole.filter((it) => it.startsWith('signalled'))).toEqual(signalTimes.map((_, n) => `signalled s${n}`));
        for (const n of signalTimes.keys()) {
          expect(whole.slice(0, whole.indexOf(`signalled s${n}`))).not.toContain(`stepCompleted s${n}`);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it('refuses an unknown id, and another listing’s cursor', async () => {
    const { engine } = await withStuck();
    await expect(engine.history('nobody')).rejects.toThrow(NotFoundError);
    await expect(engine.history('x', { cursor: 'before-1' })).rejects.toMatchObject({ argument: 'cursor' });
    await expect(engine.history('x', { limit: 1_001 })).rejects.toMatchObject({ argument: 'limit' });
  });
});
