import { BehaviorSubject, map, NEVER, of, Subject, timer } from 'rxjs';
import { processTasks, type ProcessTasksConfig, type TaskStats, toTaskStats } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { meansOf, sources } from '../../bench/simulation/workloads.js';
import { backlog, numbers, timeline, useFakeClock } from '../../support/timeline.js';

useFakeClock();

/** Four slots, and pulls that take as long as tasks do. */
function tuned(config: Partial<ProcessTasksConfig<number>> = {}, tasks = 200) {
  const next = backlog(numbers(tasks));
  const pull = (limit: number) => timer(10).pipe(map(() => next(limit)));
  const defaults = { pull, process: () => timer(10), maxConcurrent: 4, maxConcurrentPulls: 4 };
  return processTasks<number, unknown>({ ...defaults, prefetch: 'auto', ...config });
}

function play(...args: Parameters<typeof tuned>) {
  const run = timeline(of(0).pipe(tuned(...args)));
  vi.runAllTimers();
  const prefetches = run.events.flatMap((event) => (event.type === 'tuned' ? [event.prefetch] : []));
  return { ...run, prefetches, took: parseInt(run.lines.at(-1)!) };
}

describe("prefetch: 'auto'", () => {
  it('hides the pulls, and reports only changes', () => {
    const { took, prefetches, lines } = play();
    expect(play({ prefetch: 0 }).took).toBeGreaterThan(1_000);
    expect(took).toBeLessThan(600);
    expect(lines[0]).toBe('0 tuned 4+0');
    expect(prefetches.filter((prefetch, index) => prefetch === prefetches[index - 1])).toEqual([]);
  });

  it('holds nothing when tasks are long', () => {
    expect(play({ process: () => timer(5_000) }, 40).prefetches).toEqual([0]);
  });

  it('holds a bounded number when tasks take no time, and the source gives any number', () => {
    const most = Math.max(...play({ process: () => {}, maxConcurrent: 1 }, 3_000).prefetches);
    expect(most).toBeGreaterThan(50);
    expect(most).toBeLessThan(120);
  });

  it('finishes the work when the limit falls far below the size of its pulls', () => {
    const maxConcurrent = new BehaviorSubject(200);
    setTimeout(() => maxConcurrent.next(1), 60);
    expect(play({ process: () => {}, maxConcurrent }, 9_000).only('completed')).toHaveLength(9_000);
  });

  describe('when tasks become slow', () => {
    const process = (task: number) => timer(task < 100 ? 10 : 60_000);

    it('gives back what it prefetched, and prefetches no more', () => {
      const { only, events } = play({ process, release: () => {} }, 140);
      const times = only('released').map((line) => parseInt(line));
      expect(times.length).toBeGreaterThan(0);
      expect(Math.max(...times)).toBeLessThan(2_000);
      expect(events.filter((event) => event.type === 'tuned').at(-1)).toMatchObject({ prefetch: 0 });
    });

    it('keeps it if there is no release to take it', () => {
      expect(play({ process }, 140).only('completed')).toHaveLength(140);
    });
  });

  it('gives nothing back while the workload holds, and leaves no timer at the end', () => {
    const release = vi.fn();
    const run = timeline(of(0).pipe(tuned({ release })));
    vi.advanceTimersByTime(600);
    expect([run.only('end').length, vi.getTimerCount(), release.mock.calls]).toEqual([1, 0, []]);
  });

  it('needs nothing without a limit', () => {
    const { prefetches, only } = play({ maxConcurrent: Infinity, maxPullSize: 5 });
    expect([prefetches, only('completed').length]).toEqual([[0], 200]);
  });

  it('is not reported by a stream that does not tune itself', () => {
    expect(play({ prefetch: 2, maxConcurrent: of(3) }).prefetches).toEqual([]);
  });

  it('shows in the stats', () => {
    const close = new Subject<void>();
    let stats: TaskStats | undefined;
    NEVER.pipe(tuned({ period: 1_000, close }), toTaskStats()).subscribe((latest) => (stats = latest));
    vi.advanceTimersByTime(300);
    expect(stats).toMatchObject({ maxConcurrent: 4, prefetch: expect.toSatisfy((count) => count >= 4) });
    close.next();
  });

  it('refuses a minConcurrent', () => {
    expect(() => tuned({ minConcurrent: 2 })).toThrow(
      "processTasks: minConcurrent must be left out with prefetch: 'auto', but is 2",
    );
  });

  it.each(['bench', 'pullsSlow', 'serialSource', 'trickle', 'shared', 'slowPulls', 'pullsStall', 'quickBursts'])(
    'meets its targets on the simulated source %s',
    (name) => {
      const workload = sources[name]!;
      for (const [figure, value] of Object.entries(meansOf(workload, [1]))) {
        const { atLeast = 0, atMost = Infinity } = workload.targets[figure]!;
        expect(value, figure).toSatisfy((it: number) => it >= atLeast && it <= atMost);
      }
    },
  );
});
