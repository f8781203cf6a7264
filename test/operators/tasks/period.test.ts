import { Subject } from 'rxjs';
import { processTasks } from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it, vi } from 'vitest';
import { advance, backlog, raise, timeline, useFakeClock } from '../../support/timeline.js';

useFakeClock();

const doubling = (emptyPulls: number) => Math.min(5 * 2 ** emptyPulls, 40);

function poller(period: (emptyPulls: number) => number) {
  const [wakes, pull] = [new Subject<void>(), backlog<string>([])];
  const run = timeline(wakes.pipe(processTasks({ pull, process: () => {}, maxConcurrent: 1, period })));
  return { ...run, wakes, tasks: pull.left, times: () => run.only('pulled').map((line) => parseInt(line)) };
}

describe('a period that is a function', () => {
  it('slows an idle poller down, and leaves no timer when the source completes', async () => {
    const { times, wakes } = poller(doubling);
    await advance(120);
    expect(times()).toEqual([0, 10, 30, 70, 110]);
    wakes.complete();
    expect(vi.getTimerCount()).toBe(0);
  });

  it('is short again as soon as a pull finds a task', async () => {
    const { times, wakes, tasks } = poller(doubling);
    await advance(35);
    tasks.push('a');
    wakes.next();
    await advance(35);
    expect(times()).toEqual([0, 10, 30, 35, 35, 45, 65]);
  });

  it.each([
    ['throws', () => raise('bug'), 'bug'],
    ['gives no time', () => NaN, 'processTasks: the result of period must be at least 0 milliseconds, but is NaN'],
  ])('closes the stream, and errors it, if it %s', async (_, period, message) => {
    const { errors } = poller(period);
    await advance(1);
    expect(errors.map((error) => error.message)).toEqual([message]);
  });

  it("is refused by the engine's worker, whose other timers go by it", () => {
    const engine = createEngine({ sagas: [], store: memoryStore() });
    expect(() => engine.work({ maxConcurrent: 1, period: doubling as never })).toThrow('engine.work: period must be');
  });
});
