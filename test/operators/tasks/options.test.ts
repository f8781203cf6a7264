import { NEVER, of, timer, VirtualTimeScheduler } from 'rxjs';
import { ingest, processBatches, processTasks } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { backlog, inTurn, raise } from '../../support/timeline.js';

const nothing = () => [];
const circular: Record<string, unknown> = {};
circular.self = circular;

const shared: [object, string][] = [
  [{ period: 0 }, 'period must be more than 0 milliseconds, or a function, but is 0'],
  [{ period: '5' }, 'period must be more than 0 milliseconds, or a function, but is "5"'],
  [{ pullTimeout: NaN }, 'pullTimeout must be more than 0 milliseconds, but is NaN'],
  [{ timeout: -1 }, 'timeout must be more than 0 milliseconds, but is -1'],
  [{ timeout: null }, 'timeout must be more than 0 milliseconds, but is null'],
  [{ timeout: 5n }, 'timeout must be more than 0 milliseconds, but is 5n'],
  [{ abortGrace: -1 }, 'abortGrace must be at least 0 milliseconds, but is -1'],
  [{ closeTimeout: '0' }, 'closeTimeout must be at least 0 milliseconds, but is "0"'],
  [{ retry: 1.5 }, 'retry must be an integer of at least 0, or { count, when, delay }, but is 1.5'],
  [{ retry: [1] }, 'retry must be an integer of at least 0, or { count, when, delay }, but is an array'],
  [{ retry: nothing }, 'retry must be an integer of at least 0, or { count, when, delay }, but is a function'],
  [{ retry: { count: -1 } }, 'retry.count must be an integer of at least 0, but is -1'],
  [{ retry: { delay: '1s' } }, 'retry.delay must be at least 0 milliseconds, or a function, but is "1s"'],
  [{ pullRetry: true }, 'pullRetry must be an integer of at least 0, or { count, when, delay }, but is true'],
  [{ pullRetry: { delay: -1 } }, 'pullRetry.delay must be at least 0 milliseconds, or a function, but is -1'],
  [{ close: 'SIGINT' }, 'close must be an Observable, a promise or an AbortSignal, but is a string'],
  [{ close: [1] }, 'close must be an Observable, a promise or an AbortSignal, but is an array'],
  [{ close: { aborted: true } }, 'close must be an Observable, a promise or an AbortSignal, but is an object'],
  [
    { close: new AbortController() },
    'close must be an Observable, a promise or an AbortSignal, but is an instance of AbortController',
  ],
  [
    { close: { addEventListener: nothing } },
    'close must be an Observable, a promise or an AbortSignal, but is an object',
  ],
  [{ scheduler: null }, 'scheduler must be an RxJS scheduler, but is null'],
  [{ scheduler: { schedule: nothing } }, 'scheduler must be an RxJS scheduler, but is an object'],
  [{ scheduler: circular }, 'scheduler must be an RxJS scheduler, but is an object'],
];

const operators: [string, (config: any) => unknown, object, [object, string][]][] = [
  [
    'processTasks',
    processTasks,
    { pull: nothing, process: nothing, maxConcurrent: 2 },
    [
      [{ pull: undefined }, 'pull must be a function, but is undefined'],
      [{ process: 1 }, 'process must be a function, but is 1'],
      [{ maxConcurrent: NaN }, 'maxConcurrent must be an integer of at least 1, or an Observable, but is NaN'],
      [{ maxConcurrent: 0 }, 'maxConcurrent must be an integer of at least 1, or an Observable, but is 0'],
      [{ maxConcurrent: '2' }, 'maxConcurrent must be an integer of at least 1, or an Observable, but is "2"'],
      [{ minConcurrent: -1 }, 'minConcurrent must be an integer of at least 0, but is -1'],
      [{ minConcurrent: 1n }, 'minConcurrent must be an integer of at least 0, but is 1n'],
      [{ minConcurrent: 3 }, 'minConcurrent must be at most maxConcurrent (2), but is 3'],
      [{ prefetch: 0.5 }, 'prefetch must be an integer of at least 0, but is 0.5'],
      [{ maxPullSize: 0 }, 'maxPullSize must be an integer of at least 1, but is 0'],
      [{ maxConcurrentPulls: 0 }, 'maxConcurrentPulls must be an integer of at least 1, but is 0'],
      [{ partitionBy: 'id' }, 'partitionBy must be a function, but is "id"'],
      [{ release: true }, 'release must be a function, but is true'],
    ],
  ],
  [
    'processBatches',
    processBatches,
    { nextBatch: nothing, processBatch: nothing },
    [
      [{ nextBatch: [] }, 'nextBatch must be a function, but is an array'],
      [{ processBatch: undefined }, 'processBatch must be a function, but is undefined'],
      [{ release: true }, 'release must be a function, but is true'],
    ],
  ],
  [
    'ingest',
    ingest,
    { from: 0, fetchAfter: nothing, processBatch: nothing },
    [
      [{ fetchAfter: undefined }, 'fetchAfter must be a function, but is undefined'],
      [{ processBatch: 1 }, 'processBatch must be a function, but is 1'],
      [{ checkpoint: 'file' }, 'checkpoint must be a function, but is "file"'],
    ],
  ],
];

describe.each(operators)('the options of %s', (name, create, valid, own) => {
  it.each([...own, ...shared].map(([config, message]) => ({ config, message })))('$message', ({ config, message }) => {
    expect(() => create({ ...valid, ...config })).toThrow(new TypeError(`${name}: ${message}`));
  });

  it('must be an object', () => {
    expect(() => create(undefined)).toThrow(`${name}: the options must be an object, but is undefined`);
  });

  it('may be at their bounds', () => {
    const bounds = { abortGrace: 0, closeTimeout: 0, period: Infinity, retry: { delay: 0 }, pullRetry: Infinity };
    expect(create({ ...valid, ...bounds, minConcurrent: 2 })).toBeTypeOf('function');
  });
});

it('takes all time from the scheduler, the default pull backoff included', () => {
  const scheduler = new VirtualTimeScheduler();
  const times: Record<string, number> = {};
  const pull = inTurn<unknown>(() => raise('down'), backlog('a'));
  const config = { pull, process: () => NEVER, maxConcurrent: 1, timeout: 1e6, retry: { count: 1, delay: 1e6 } };
  of(0)
    .pipe(processTasks({ ...config, scheduler, close: timer(1e7, scheduler) }))
    .subscribe(({ type, at }) => (times[type] = at));
  scheduler.flush();
  expect(times.taskStarted).toBeGreaterThanOrEqual(50);
  expect(times.taskStarted).toBeLessThanOrEqual(100);
  expect(times.taskFailed).toBe(times.taskStarted! + 3e6);
});
