import fc from 'fast-check';
import { concat, EMPTY, map, NEVER, of, timer } from 'rxjs';
import { ingest, type IngestConfig } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import { advance, inTurn, numbers, raise, resolveAfter, timeline, useFakeClock } from '../../support/timeline.js';

const once = concat(of(0), NEVER);
const no = () => raise('no');
const firstArguments = (spy: { mock: { calls: any[][] } }) => spy.mock.calls.map(([first]) => first);

/** Spies that read `log` by position, two items at a time. */
function feed(log: ArrayLike<string>, overrides: Partial<IngestConfig<string, any>> = {}) {
  const bySequence = (after: number) => {
    const items = Array.from(log).slice(after, after + 2);
    return { items, cursor: after + items.length };
  };
  const { fetchAfter = bySequence, processBatch = () => 'result', checkpoint = () => 'stored' } = overrides;
  const spies = { fetchAfter: vi.fn(fetchAfter), processBatch: vi.fn(processBatch), checkpoint: vi.fn(checkpoint) };
  return {
    operator: ingest({ from: 0, pullRetry: { delay: 10 }, ...overrides, ...spies }),
    fetched: () => firstArguments(spies.fetchAfter),
    processed: () => firstArguments(spies.processBatch).map((items) => items.join('')),
    stored: () => firstArguments(spies.checkpoint),
  };
}

const pages = (...list: unknown[]) => inTurn(...list.map((page) => () => page));

useFakeClock();

describe('ingest', () => {
  it('fetches, processes and checkpoints in turn, then rests until a wake', () =>
    marbles(({ cold, expectSubscriptions, flush }) => {
      const [work, storing] = [cold('-r|'), cold('s|')];
      const log = ['a', 'b', 'c'];
      const { operator, fetched, processed, stored } = feed(log, {
        processBatch: () => work,
        checkpoint: () => storing,
      });
      timer(7).subscribe(() => log.push('d'));
      const run = timeline(cold('        w--------w').pipe(operator));
      expectSubscriptions(work.subscriptions).toBe(['^-!', '---^-!', '---------^-!']);
      expectSubscriptions(storing.subscriptions).toBe(['--^!', '-----^!', '-----------^!']);
      flush();
      expect([fetched(), processed(), stored()]).toEqual([
        [0, 2, 3, 3, 4],
        ['ab', 'c', 'd'],
        [2, 3, 4],
      ]);
      expect(run.only('idle')).toEqual(['6 idle', '12 idle']);
      expect(run.events[2]).toMatchObject({ task: { items: ['a', 'b'], cursor: 2 }, result: 'r' });
    }));

  it('needs no checkpoint, and starts again for each subscription', () => {
    const fetchAfter = vi.fn((after: number) => ({ items: after < 2 ? [after] : [], cursor: 2 }));
    const events = of(0).pipe(ingest({ from: 1, fetchAfter, processBatch: ([item]) => `did ${item}` }));
    expect(timeline(events).events[2]).toMatchObject({ result: 'did 1' });
    timeline(events);
    expect(firstArguments(fetchAfter)).toEqual([1, 2, 1, 2]);
  });

  it('waits for promises and Observables in any mix', async () => {
    const { operator, stored } = feed('', {
      from: () => timer(1).pipe(map(() => 7)),
      fetchAfter: (after) =>
        resolveAfter(2, of({ items: ['x'], cursor: 0 }, { items: ['a'], cursor: after + 1, done: true })) as never,
      processBatch: () => resolveAfter(4, EMPTY),
      checkpoint: () => resolveAfter(8, timer(16)),
    });
    const run = timeline(once.pipe(operator));
    await advance(50);
    expect(run.lines).toEqual(['3 pulled 1/1', '3 started a', '31 completed a', '31 end']);
    expect(stored()).toEqual([8]);
  });

  describe('by page token', () => {
    it('moves past a page with no items but a new cursor, without calling processBatch', () => {
      const fetchAfter = pages(
        { items: [], cursor: 'p2' },
        { items: ['a'], cursor: 'p3' },
        { items: [], cursor: 'p3' },
      );
      const { operator, fetched, processed, stored } = feed('', { from: undefined, fetchAfter });
      timeline(once.pipe(operator));
      expect([fetched(), processed(), stored()]).toEqual([[undefined, 'p2', 'p3'], ['a'], ['p2', 'p3']]);
    });

    it.each([
      [{ items: ['b'], cursor: 'end' }, ['a', 'b'], ['p2', 'end']],
      [{ items: ['b'], cursor: undefined }, ['a', 'b'], ['p2']],
      [{ items: [], cursor: null }, ['a'], ['p2']],
      [{ items: [], cursor: 'p2' }, ['a'], ['p2', 'p2']],
    ])('completes after %j if it is done, and never stores a missing cursor', (last, batches, cursors) => {
      const fetchAfter = pages({ items: ['a'], cursor: 'p2' }, { ...last, done: true });
      const { operator, fetched, processed, stored } = feed('', { from: 'p1', fetchAfter, period: 5 });
      const run = timeline(once.pipe(operator));
      expect([fetched(), processed(), stored()]).toEqual([['p1', 'p2'], batches, cursors]);
      expect(run.lines.slice(-2)).toEqual([`0 completed ${last.items.join()}`, '0 end']);
      expect(vi.getTimerCount()).toBe(0);
    });

    it('does not complete until the last page has succeeded', () =>
      marbles(({ flush }) => {
        const fetchAfter = pages({ items: ['a'], cursor: null, done: true });
        const run = timeline(once.pipe(feed('', { fetchAfter, processBatch: inTurn(no, () => 1) }).operator));
        flush();
        expect(run.only('failed', 'completed', 'end')).toEqual(['0 failed a: no', '10 completed a', '10 end']);
      }));
  });

  describe('with no items', () => {
    const circular: Record<string, unknown> = {};
    circular.self = circular;

    it.each([
      ['Date', new Date(5), new Date(5)],
      ['object', { at: new Date(5), id: 9n }, { at: new Date(5), id: 9n }],
      ['bytes', Uint8Array.of(1), Uint8Array.of(1)],
      ['object that has no JSON', circular, circular],
      ['undefined', undefined, undefined],
      ['place, when the page names none', 5, undefined],
      ['place, when the page names null', 5, null],
    ])('rests at the same %s', (_, from, cursor) => {
      const { operator, fetched, stored } = feed('', { from, fetchAfter: pages({ items: [], cursor }) });
      const run = timeline(of(0, 0).pipe(operator));
      expect([fetched(), stored(), run.only('idle').length]).toEqual([[from, from], [], 2]);
    });

    it.each([
      [new Date(5), new Date(6)],
      [{ id: 9n }, { id: 10n }],
      [undefined, 0],
      [1, ''],
    ])('moves from %o to %o', (from, cursor) => {
      const { operator, fetched, stored } = feed('', { from, fetchAfter: pages({ items: [], cursor }) });
      timeline(of(0).pipe(operator));
      expect([fetched(), stored()]).toEqual([[from, cursor], [cursor]]);
    });
  });

  describe('keeps the cursor', () => {
    it.each([
      ['processBatch', [2]],
      ['checkpoint', [2, 2]],
    ])('when %s fails, and fetches the page again after the delay', (callback, cursors) =>
      marbles(({ flush }) => {
        const { operator, fetched, processed, stored } = feed('ab', { [callback]: inTurn(no, () => 1) });
        const run = timeline(of(0).pipe(operator));
        flush();
        expect(run.only('failed', 'completed')).toEqual(['0 failed a,b: no', '10 completed a,b']);
        expect([fetched(), processed(), stored()]).toEqual([[0, 0, 2], ['ab', 'ab'], cursors]);
      }),
    );

    it.each([
      [undefined, 'fetchAfter must give { items, cursor }, but gave undefined'],
      [['a'], 'fetchAfter must give { items, cursor }, but gave an array'],
      [{ items: 'a', cursor: 1 }, 'fetchAfter must give { items, cursor }, but gave an object'],
      [{ items: ['a'] }, 'a page with items needs a cursor or done: true, but has undefined'],
      [{ items: ['a'], cursor: null }, 'a page with items needs a cursor or done: true, but has null'],
    ])('when fetchAfter gives %j', (page, message) => {
      const { operator, processed } = feed('', { fetchAfter: pages(page), pullRetry: 0 });
      const run = timeline(once.pipe(operator));
      expect(run.lines).toEqual(['0 pullFailed: TypeError', '0 end: TypeError']);
      expect([run.errors[0].message, processed()]).toEqual([`ingest: ${message}`, []]);
    });

    it('from being set back by a batch that outlived its timeout', async () => {
      const processBatch = inTurn<unknown>(
        () => resolveAfter(100),
        () => 1,
      );
      const { operator, stored } = feed('abcd', { processBatch, timeout: 5, abortGrace: 5 });
      timeline(once.pipe(operator));
      await advance(200);
      expect(stored()).toEqual([2, 4]);
    });

    it('from being set back by a `from` or a fetch that outlived pullTimeout', async () => {
      const from = inTurn<unknown>(
        () => resolveAfter(100, 0),
        () => 0,
      );
      const fetchAfter = inTurn<unknown>(
        () => resolveAfter(100, { items: ['late'], cursor: 1 }),
        (after) => ({ items: after === 5 ? [] : ['a'], cursor: 5 }),
      );
      const { operator, fetched, processed } = feed('', { from, fetchAfter, pullTimeout: 5, period: 150 });
      timeline(NEVER.pipe(operator));
      await advance(200);
      expect([fetched().slice(0, 2), new Set(fetched().slice(2)), processed()]).toEqual([[0, 0], new Set([5]), ['a']]);
    });
  });

  describe('with a function for `from`', () => {
    it('loads once for each subscription, at its first wake, even if a fetch fails', () =>
      marbles(({ cold, flush }) => {
        const from = vi.fn(
          inTurn(
            () => 2,
            () => 3,
          ),
        );
        const { operator, fetched } = feed('', { from, fetchAfter: inTurn<unknown>(no, () => ({ items: [] })) });
        timeline(cold('-w').pipe(operator));
        timeline(cold('20ms w').pipe(operator));
        expect(from).not.toHaveBeenCalled();
        flush();
        expect(fetched()).toEqual([2, 2, 3]);
      }));

    it('retries a load that fails, as a failed pull', () =>
      marbles(({ flush }) => {
        const run = timeline(of(0).pipe(feed('abc', { from: inTurn(no, () => 2) }).operator));
        flush();
        expect(run.only('pullFailed', 'completed')).toEqual(['0 pullFailed: no', '10 completed c']);
      }));
  });

  describe('when closed', () => {
    it.each([
      ['during a fetch, leaves its page', { close: timer(1) }, ['2 released a', '2 end'], []],
      ['during a batch, finishes and checkpoints it', { close: timer(3) }, ['7 completed a', '7 end'], [1]],
      ['and aborted, stores nothing', { close: timer(3), closeTimeout: 1 }, ['7 released a', '7 end'], []],
    ])('%s', async (_, closing, lines, cursors) => {
      const fetchAfter = () => resolveAfter(2, { items: ['a'], cursor: 1 });
      const { operator, stored } = feed('', { ...closing, fetchAfter, processBatch: () => resolveAfter(5) });
      const run = timeline(once.pipe(operator));
      await advance(50);
      expect([run.lines.slice(-2), stored()]).toEqual([lines, cursors]);
    });
  });

  it('skips no item and never stores a cursor ahead of the work, through any failures and restarts', () => {
    const faults = fc.array(fc.boolean(), { maxLength: 30 });
    const property = fc.property(fc.nat(15), faults, fc.array(fc.nat(30), { maxLength: 4 }), (size, fails, lives) =>
      marbles(({ flush }) => {
        const log = numbers(size).map(String);
        const left = [...fails];
        const done = new Set<string>();
        const checkpoints: [cursor: number, done: number][] = [];
        const shaky = <T>(effect: () => T) => timer(1).pipe(map(() => (left.shift() ? no() : effect())));
        const operator = ingest({
          from: () => shaky(() => checkpoints.at(-1)?.[0] ?? 0),
          fetchAfter: (after: number) =>
            shaky(() => ({ items: log.slice(after, after + 3), cursor: Math.min(after + 3, size) })),
          processBatch: (items) => shaky(() => items.forEach((item) => done.add(item))),
          checkpoint: (cursor) => shaky(() => checkpoints.push([cursor, done.size])),
          pullRetry: { delay: 2 },
        });
        for (const life of [...lives, undefined]) {
          timeline(of(0).pipe(operator), life);
          flush();
        }
        expect([...done]).toEqual(log);
        expect(checkpoints.filter(([cursor, count]) => cursor > count)).toEqual([]);
        expect(checkpoints.map(([cursor]) => cursor)).toEqual(
          numbers(Math.ceil(size / 3)).map((page) => Math.min(page * 3 + 3, size)),
        );
      }),
    );
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('processes a page that has items, though its cursor has not moved', () => {
    const fetchAfter = pages({ items: ['a'], cursor: 0 }, { items: [], cursor: 0 });
    const { operator, processed } = feed('', { fetchAfter });
    timeline(of(0).pipe(operator));
    expect(processed()).toEqual(['a']);
  });
});
