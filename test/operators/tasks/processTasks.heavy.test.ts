import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { count, filter, lastValueFrom, NEVER, type Observable, of, Subject, timer, VirtualTimeScheduler } from 'rxjs';
import { processTasks, type TaskEvent } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { heapAfterCollection } from '../../support/heap.js';
import { hang, inTurn, numbers, raise } from '../../support/timeline.js';

const completions = (events: Observable<TaskEvent>) =>
  lastValueFrom(
    events.pipe(
      filter(({ type }) => type === 'taskCompleted'),
      count(),
    ),
  );

/** A `pull` that makes up `total` tasks as they are asked for. */
function supply(total: number) {
  let next = 0;
  return (limit: number) => Array.from({ length: Math.min(limit, total - next) }, () => next++);
}

describe('synchronous work overflows nothing', () => {
  it('with a million tasks', async () => {
    const events = of(0).pipe(processTasks({ pull: supply(1e6), process: (task) => task, maxConcurrent: 16 }));
    expect(await completions(events)).toBe(1e6);
  });

  it.each([
    ['a slot', { maxConcurrent: 1 }],
    ['a partition', { maxConcurrent: 9, partitionBy: () => 'one', release: () => {} }],
  ])('with 100,000 tasks that wait for %s behind a slow one', async (_, config) => {
    const pull = inTurn(
      () => numbers(100_000),
      () => [],
    );
    const events = of(0).pipe(
      processTasks({ ...config, pull, process: (task) => (task === 0 ? timer(10) : of(task)) }),
    );
    expect(await completions(events)).toBe(100_000);
  });

  it('with 200,000 tasks released at once', async () => {
    const release = vi.fn();
    const pull = inTurn(
      () => numbers(200_001),
      () => [],
    );
    const config = { pull, process: () => raise('no'), maxConcurrent: 1, partitionBy: () => 'one', release };
    await completions(of(0).pipe(processTasks(config)));
    expect(release.mock.calls.map(([tasks]) => tasks.length)).toEqual([200_000]);
  });
});

describe('timers and I/O still run beside endless', () => {
  const no = () => raise('no');

  it.each<[string, object]>([
    ['plain tasks', {}],
    ['promises that never wait', { pull: async (limit: number) => numbers(limit), process: async () => {} }],
    ['plain retries', { process: no, retry: Infinity }],
    ['retries of promises', { process: async () => no(), retry: Infinity }],
    ['failed pulls', { pull: no, pullRetry: Infinity }],
    ['tasks that never start', { partitionBy: no, release: () => {} }],
  ])('%s', async (_, config) => {
    // Starved, this would never close.
    const close = lastValueFrom(timer(30)).then(() => stat('.'));
    const endless = processTasks({ pull: numbers, process: () => {}, maxConcurrent: 4, close, ...config });
    await expect(completions(of(0).pipe(endless))).resolves.toBeTypeOf('number');
  });
});

describe('memory stays flat', () => {
  const MB = 2 ** 20;

  it('while one task never ends and 200,000 others pass it', async () => {
    const heaps: number[] = [];
    const done = new Subject<void>();
    const process = (task: number) => {
      if (task === 20_000 || task === 200_000) heaps.push(heapAfterCollection());
      if (task === 200_000) done.next();
      return task === 0 ? NEVER : Promise.resolve(Array(1250).fill(task));
    };
    const config = {
      pull: supply(200_001),
      process,
      maxConcurrent: 10,
      partitionBy: (task: number) => task >> 1,
      release: () => {},
    };
    await completions(of(0).pipe(processTasks({ ...config, close: done, closeTimeout: 0 })));
    expect(heaps[1]! - heaps[0]!).toBeLessThan(2 * MB);
  });

  it('over 100,000 empty pulls, with one subscription to close', () => {
    const scheduler = new VirtualTimeScheduler();
    const heaps: number[] = [];
    const close = hang();
    const then = vi.spyOn(close, 'then');
    let pulls = 0;
    const pull = () => {
      if (++pulls === 10_000 || pulls === 100_000) heaps.push(heapAfterCollection());
      if (pulls === 100_000) subscription.unsubscribe();
      return [];
    };
    const subscription = NEVER.pipe(
      processTasks({ pull, process: () => {}, maxConcurrent: 1, period: 1, close, scheduler }),
    ).subscribe();
    scheduler.flush();
    expect(heaps[1]! - heaps[0]!).toBeLessThan(2 * MB);
    expect(then).toHaveBeenCalledOnce();
  });
});

it('hands out no signal twice, so listeners that are never removed do not pile up', async () => {
  const signals = new Set<AbortSignal>();
  const next = supply(1000);
  const events = of(0).pipe(
    processTasks({
      pull: (limit, { signal }) => (signals.add(signal), next(limit)),
      process: (_task, { signal }) => signals.add(signal),
      maxConcurrent: 1,
    }),
  );
  await completions(events);
  expect(signals.size).toBe(2001);
});

it.each([31_536_000_000, Infinity])('does not fire a timeout of %d early on real timers', async (timeout) => {
  const events = of(0).pipe(processTasks({ pull: supply(1), process: () => timer(50), maxConcurrent: 1, timeout }));
  expect(await completions(events)).toBe(1);
});

it('lets the process exit as soon as it has closed', async () => {
  const program = `
    import { NEVER, Subject } from 'rxjs';
    import { processTasks } from './src/index.ts';
    const close = new Subject();
    const tasks = Array(100).fill(0);
    const timers = { timeout: 900_000, closeTimeout: 900_000, period: 900_000 };
    const pull = (limit) => tasks.splice(0, limit);
    NEVER.pipe(processTasks({ pull, process: () => Promise.reject(0), maxConcurrent: 10, close, ...timers })).subscribe({
      next: ({ type }) => type === 'idle' && close.next(),
      complete: () => console.log(tasks.length, 'left'),
    });`;
  const node = ['--import', 'tsx', '--input-type=module', '--eval', program];
  const { stdout } = await promisify(execFile)(process.execPath, node, {
    timeout: 50_000,
    env: { ...process.env, FORCE_COLOR: '0' },
  });
  expect(stdout).toBe('0 left\n');
});
