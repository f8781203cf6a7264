import fc from 'fast-check';
import { map, NEVER, of, timer } from 'rxjs';
import {
  adaptiveLimit,
  type AdaptiveLimitConfig,
  defineSaga,
  processTasks,
  type ProcessTasksConfig,
  runSaga,
} from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it, vi } from 'vitest';
import { afterOverload, afterTime, afterWindow, initialState, slotsOf } from '../../../operators/tuning/limitLaw.js';
import { changeAt, logNormal } from '../../bench/simulation/durations.js';
import { type Service, simulateService } from '../../bench/simulation/service.js';
import { marbles } from '../../support/marbles.js';
import { backlog, numbers, raise, timeline, useFakeClock } from '../../support/timeline.js';

useFakeClock();

const failWith = (fields: object) => () =>
  timer(10).pipe(
    map(() => {
      throw Object.assign(new Error('refused'), fields);
    }),
  );

/** Runs 300 tasks of 10 ms, and gives each limit. */
function play(limit: Partial<AdaptiveLimitConfig>, config: Partial<ProcessTasksConfig<number>> = {}) {
  const maxConcurrent = adaptiveLimit({ max: 20, ...limit });
  const defaults = { pull: backlog(numbers(300)), process: () => timer(10), maxConcurrent };
  const run = timeline(of(0).pipe(processTasks<number, unknown>({ ...defaults, ...config })));
  vi.runAllTimers();
  return { ...run, limits: run.events.flatMap((event) => (event.type === 'tuned' ? [event.maxConcurrent] : [])) };
}

describe('adaptiveLimit', () => {
  it('climbs to max while latency holds', () => {
    expect(play({}).limits).toEqual([4, 6, 9, 13, 20]);
  });

  it('keeps a service busy that sheds load, though each refused call is retried at once', () => {
    let busy = 0;
    const process = () => {
      if (busy === 10) return failWith({ status: 503 })();
      busy++;
      return timer(200).pipe(map(() => busy--));
    };
    const { only } = play({}, { pull: backlog(numbers(1_000)), process, retry: Infinity });
    // At the full capacity it takes 20 s.
    expect(parseInt(only('end')[0]!)).toBeLessThan(23_000);
  });

  it('does not climb while its slots go unused', () => {
    expect(play({}, { partitionBy: () => 'one', release: () => {} }).limits).toEqual([4]);
  });

  it.each<[string, Partial<AdaptiveLimitConfig>, Partial<ProcessTasksConfig<number>>]>([
    ['a 429', {}, { process: failWith({ status: 429 }) }],
    ['a 503', {}, { process: failWith({ status: 503 }) }],
    ['a statusCode of 429', {}, { process: failWith({ statusCode: 429 }) }],
    ["a response's status", {}, { process: failWith({ response: { status: 429 } }) }],
    ['a timeout', {}, { process: () => NEVER, timeout: 10 }],
    ["a signal's timeout", {}, { process: failWith({ name: 'TimeoutError' }) }],
    ['what isOverload accepts', { isOverload: (error: any) => error.busy }, { process: failWith({ busy: true }) }],
    [
      'a 429 that a retry makes good',
      {},
      { process: (_, { attempt }) => attempt > 1 || failWith({ status: 429 })(), retry: 1 },
    ],
  ])('falls to min at %s', (_, limit, config) => {
    expect(play({ min: 2, ...limit }, config).limits).toEqual([4, 3, 2]);
  });

  it('takes attempts that were open together for one overload', () => {
    const { only } = play({}, { process: failWith({ status: 429 }) });
    expect(only('tuned')).toEqual(['0 tuned 4+0', '10 tuned 3+0', '30 tuned 2+0', '70 tuned 1+0']);
  });

  it('learns nothing from other errors', () => {
    expect(play({}, { process: failWith({ status: 500 }) }).limits).toEqual([4]);
  });

  it.each([0, 1, 2])('does not climb while two in three attempts fail, whichever succeeds (%d)', (lucky) => {
    const process = (task: number) => (task % 3 === lucky ? timer(10) : failWith({ status: 500 })());
    expect(play({}, { process }).limits).toEqual([4]);
  });

  it('climbs although a few attempts fail', () => {
    const process = (task: number) => (task % 5 ? timer(10) : failWith({ status: 404 })());
    expect(play({}, { process }).limits.at(-1)).toBe(20);
  });

  it('climbs past two tasks of ten minutes', () => {
    const { only } = play({}, { process: (task) => timer(task < 2 ? 600_000 : 100) });
    expect(parseInt(only('tuned').find((line) => line.endsWith(' 20+0'))!)).toBeLessThan(3_000);
  });

  it('never falls while latency is exactly constant', () =>
    marbles(({ flush }) => {
      const config = { pull: backlog(numbers(1_500)), process: () => timer(100) };
      const run = timeline(of(0).pipe(processTasks({ ...config, maxConcurrent: adaptiveLimit({ max: 100 }) })));
      flush();
      expect(run.only('tuned').map((line) => parseInt(line.split(' ')[2]!))).toEqual([
        4, 6, 9, 13, 20, 30, 45, 68, 100,
      ]);
    }));

  it('starts afresh for each subscription', () => {
    const maxConcurrent = adaptiveLimit({ max: 9 });
    expect([1, 2].map(() => play({}, { maxConcurrent }).limits)).toEqual([1, 2].map(() => [4, 6, 9]));
  });

  it('closes, and then errors, if isOverload throws', () => {
    const { only } = play({ isOverload: () => raise('bug') }, { process: failWith({}) });
    expect([only('failed').length, ...only('end')]).toEqual([4, '10 end: bug']);
  });

  it.each([
    [{}, 'max must be an integer of at least 1, and finite, but is undefined'],
    [{ max: Infinity }, 'max must be an integer of at least 1, and finite, but is Infinity'],
    [{ min: 5, max: 4 }, 'max must be an integer of at least 5, and finite, but is 4'],
    [{ min: 0, max: 4 }, 'min must be an integer of at least 1, and finite, but is 0'],
    [{ max: 4, isOverload: 429 }, 'isOverload must be a function, but is 429'],
  ])('refuses %j', (config, message) => {
    expect(() => adaptiveLimit(config as never)).toThrow(`adaptiveLimit: ${message}`);
  });

  it('is refused as a limit on executions', () => {
    const saga = defineSaga('job').step('one', { execute: () => {} });
    const config = { maxConcurrent: adaptiveLimit({ max: 4 }) as never };
    expect(() => runSaga(saga, config)).toThrow('runSaga: maxConcurrent must be');
    expect(() => createEngine({ sagas: [saga], store: memoryStore() }).work(config)).toThrow(
      'work: maxConcurrent must be',
    );
  });

  it('stays within its bounds, whatever is measured', () => {
    const window = fc.record({
      latencies: fc.array(fc.double({ min: 0, max: 1e9, noNaN: true }), { minLength: 1 }),
      used: fc.nat(99),
    });
    const news = fc.array(fc.oneof(window, window, fc.constantFrom('overload', 'time')), { size: 'medium' });
    const property = fc.property(fc.integer({ min: 1, max: 9 }), fc.nat(50), news, (min, span, all) => {
      let state = initialState({ min, max: min + span });
      for (const it of all) {
        if (typeof it === 'object') state = afterWindow(state, it);
        else state = it === 'overload' ? afterOverload(state) : afterTime(state, -1, 0);
        expect(slotsOf(state)).toSatisfy((slots: number) => slots >= min && slots <= min + span);
      }
    });
    fc.assert(property, { seed: 3 });
  });

  it.each<[string, Partial<Service>, number]>([
    ['queues', {}, 1.45],
    ['rejects', { rejects: { status: 429 } }, 1.001],
    ['loses half its capacity', { capacity: (now) => (now < 8e3 ? 40 : 20) }, 1.45],
    ['becomes slower', { work: changeAt(9e3, logNormal(100, 0.3), logNormal(300, 0.3)) }, 1.45],
    ['has three clients', { workers: 3, stagger: 2e3, work: logNormal(50, 0.3), from: 25e3 }, 1.9],
  ])('follows a simulated service that %s', (_, changes, mostLatency) => {
    const service = { workers: 1, capacity: () => 20, work: logNormal(100, 0.3), from: 10e3, to: 60e3, ...changes };
    const { goodput, latency, rejected } = simulateService(service, adaptiveLimit({ max: 200 }), 1);
    expect(goodput).toBeGreaterThan(92);
    expect(latency).toBeLessThan(mostLatency);
    expect(rejected).toBeLessThan(2);
  });
});
