import { AsyncLocalStorage } from 'node:async_hooks';
import { lastValueFrom, NEVER, Observable, range, timer, VirtualTimeScheduler } from 'rxjs';
import { runSaga } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { raise } from '../../../support/timeline.js';
import { saga } from '../play.js';

const rate = { name: 'cloud', count: 2, per: 10 };

/** Runs `count` executions at once, and gives each call of `note` as `time what input`. */
function run(count: number, define: (note: any) => any, config: (scheduler: any) => object = () => ({})) {
  const scheduler = new VirtualTimeScheduler();
  const [calls, events]: [string[], any[]] = [[], []];
  const note =
    (what: string, then: (context: any) => unknown = () => true) =>
    (context: any) => (calls.push(`${scheduler.now()} ${what}${context.input}`), then(context));
  const events$ = range(count).pipe(
    runSaga(define(note), { maxConcurrent: Infinity, scheduler, ...config(scheduler) }),
  );
  events$.subscribe((event) => events.push(event));
  scheduler.flush();
  const endings = events.filter(({ type }) => /^(completed|failed|cancelled|stuck)$/.test(type));
  return {
    calls,
    events,
    endings: endings.map(({ at, type }) => `${at} ${type}`),
    end: scheduler.now(),
    again: events$,
  };
}

describe('a rate', () => {
  it('starts attempts in the order of their coming, and spends no timeout on the wait', () => {
    const { calls, endings } = run(5, (note) => saga().step('a', { execute: note('a'), rate, timeout: 1 }));
    expect(calls).toEqual(['0 a0', '0 a1', '10 a2', '10 a3', '20 a4']);
    expect(endings.at(-1)).toBe('20 completed');
  });

  it('counts the retries, checks and compensations of all nodes that name it, and no hook', () => {
    const { calls } = run(1, (note) =>
      saga()
        .step('a', { beforeExecute: note('hook'), execute: note('a'), compensate: note('undo'), rate })
        .step('other', { execute: note('other'), rate: { ...rate, name: 'other' } })
        .poll('p', { check: note('p', ({ attempt }: any) => attempt > 1 || raise('busy')), every: 1, retry: 1, rate })
        .step('b', { execute: note('b', () => raise('boom')), retry: 1, rate }),
    );
    expect(calls).toEqual(['0 hook0', '0 a0', '0 other0', '0 p0', '10 p0', '10 b0', '20 b0', '20 undo0']);
  });

  it('is waited for no longer after a cancel, which passes the turn on and leaves no timer', () => {
    const { calls, events, end } = run(
      6,
      (note) => saga().step('a', { execute: note('a'), rate }),
      (scheduler) => ({ cancelWhen: (n: number) => (n < 2 ? NEVER : timer(n < 4 ? 3 : 4, scheduler)) }),
    );
    expect([calls, end]).toEqual([['0 a0', '0 a1'], 4]);
    expect(events.find(({ type }) => type === 'stepFailed')).toMatchObject({
      at: 3,
      attempts: 0,
      error: { name: 'CancelledError' },
    });
  });

  it('holds for one subscription', () => {
    const { calls, again } = run(2, (note) => saga().step('a', { execute: note('a'), rate }));
    again.subscribe();
    expect(calls).toEqual(['0 a0', '0 a1', '0 a0', '0 a1']);
  });

  it('needs no stack for a long line', () => {
    const many = { ...rate, count: 10_000 };
    const { endings } = run(20_000, () => saga().step('a', { execute: () => {}, rate: many }));
    expect(endings.at(-1)).toBe('10 completed');
  });

  it('starts each attempt in the async context of its own execution', async () => {
    const storage = new AsyncLocalStorage<number>();
    const seen: unknown[] = [];
    const inputs = new Observable<number>((subscriber) => {
      for (const n of [0, 1, 2, 3]) storage.run(n, () => subscriber.next(n));
      subscriber.complete();
    });
    const reading = saga().step('a', { execute: () => seen.push(storage.getStore()), rate });
    await lastValueFrom(inputs.pipe(runSaga(reading, { maxConcurrent: 4 })));
    expect(seen).toEqual([0, 1, 2, 3]);
  });

  it.each([
    [{ count: 1, per: 1 }, 'rate: name must be'],
    [{ ...rate, count: 0 }, 'rate: count must be'],
    [{ ...rate, per: Infinity }, 'rate: per must be'],
    [5, 'rate: the options must be'],
  ])('of %j is refused', (bad, message) => {
    expect(() => saga().step('a', { execute: () => {}, rate: bad })).toThrow(message);
    expect(() => saga().poll('p', { check: () => {}, every: 1, rate: bad })).toThrow(message);
  });

  it('is refused if two nodes disagree about it', () => {
    const child = saga().step('b', { execute: () => {}, rate: { ...rate, count: 3 } });
    const parent = saga()
      .step('a', { execute: () => {}, rate })
      .child('c', { saga: child, input: () => 1 });
    expect(() => runSaga(parent)).toThrow('the rate "cloud" must be 2 per 10 ms in every node');
  });
});
