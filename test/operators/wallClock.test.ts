import { defer, NEVER, of, Subject } from 'rxjs';
import { consumeQueue, createLimiter, defineSaga, processTasks, type Queue, withLimiter } from 'rxjs-juggle';
import { createEngine, memoryStore, type Store } from 'rxjs-juggle/engine';
import { memoryQueue } from 'rxjs-juggle/testing';
import { describe, expect, it, vi } from 'vitest';
import { advance, hang, numbers, resolveAfter, timeline, useFakeClock } from '../support/timeline.js';

useFakeClock();

describe.each([
  ['back', -3_600_000],
  ['forward', 3_600_000],
])('when the wall clock is set %s an hour', (_, step) => {
  const setClock = () => vi.setSystemTime(Date.now() + step);
  /** Sets the clock 50 ms from now, and lets `ms` pass in all. */
  const pass = async (ms: number) => (await advance(50), setClock(), advance(ms - 50));

  it('a limiter keeps its rate', async () => {
    const limiter = createLimiter({ maxConcurrent: Infinity, rate: { count: 1, per: 100 } });
    const starts: number[] = [];
    const request = defer(() => of(starts.push(performance.now()))).pipe(withLimiter(limiter));
    request.subscribe();
    await pass(60);
    request.subscribe();
    request.subscribe();
    await advance(1_000);
    expect(starts).toEqual([0, 100, 200]);
  });

  it('a processor still yields', () => {
    const process = vi.fn((task: number) => vi.setSystemTime(Date.now() + 5 + (task === 1 ? step : 0)));
    timeline(of(0).pipe(processTasks({ pull: () => numbers(99), process, maxConcurrent: 1 })));
    expect(process.mock.calls.length).toBeLessThanOrEqual(6);
  });

  describe("a queue's consumer", () => {
    async function consume(changes: Partial<Queue>, takes: number) {
      const queue = memoryQueue({ lease: 1_000 });
      await queue.send(['a']);
      const close = new Subject<void>();
      const log: string[] = [];
      const config = { process: () => resolveAfter(takes), maxConcurrent: 1, abortGrace: 0, close };
      NEVER.pipe(consumeQueue({ ...queue, ...changes }, config)).subscribe(({ type }) => {
        if (type === 'taskStarted') close.next();
        if (/Failed|Completed/.test(type)) log.push(`${performance.now()} ${type}`);
      });
      await pass(5_000);
      return log;
    }

    it('keeps a lease that is renewed', async () => {
      expect(await consume({}, 900)).toEqual(['900 taskCompleted']);
    });

    it('loses one that is not, on time', async () => {
      expect(await consume({ hide: hang }, 3_000)).toEqual([expect.stringMatching(/^100[01] taskFailed/)]);
    });

    it('gives an ack up a lease after the close', async () => {
      expect(await consume({ ack: hang }, 100)).toEqual(['100 taskCompleted', '1000 ackFailed']);
    });
  });

  describe("the engine's worker", () => {
    async function work(changes: Partial<Store>) {
      const saga = defineSaga('job').step('one', { execute: () => resolveAfter(5_000) });
      const engine = createEngine({ sagas: [saga], store: { ...memoryStore(), ...changes }, lease: 3_000 });
      await engine.submit('job', undefined);
      const log: string[] = [];
      const worker = engine.work({ maxConcurrent: 1 }).subscribe(({ type }) => {
        if (type === 'leaseLost' || type === 'completed') log.push(`${performance.now()} ${type}`);
      });
      await pass(5_500);
      worker.unsubscribe();
      return log;
    }

    it('keeps a lease that is renewed', async () => {
      expect(await work({})).toEqual(['5000 completed']);
    });

    it('loses one that is not, on time', async () => {
      expect((await work({ moveLeases: hang }))[0]).toBe('3000 leaseLost');
    });

    it('keeps one whose claim was on its way', async () => {
      const store = memoryStore();
      const claim: Store['claim'] = async (request) => {
        const claims = await store.claim(request);
        return resolveAfter(100, claims);
      };
      expect(await work({ ...store, claim })).toEqual(['5100 completed']);
    });
  });
});
