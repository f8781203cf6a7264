import { from, map, of, timer } from 'rxjs';
import { processTasks, type TaskStats, toTaskStats } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { marbles } from '../../support/marbles.js';

function fold(...events: object[]) {
  const all: TaskStats[] = [];
  from(events.map((event, at) => ({ at, ...event }) as never))
    .pipe(toTaskStats())
    .subscribe((stats) => all.push(stats));
  return all;
}

const pulled = (count: number) => ({ type: 'pulled', count });
const task = (what: string, id: number) => ({ type: `task${what}`, id });

describe('toTaskStats', () => {
  it('follows a processor', () =>
    marbles(({ expectObservable }) => {
      const tasks = [[12, 12]];
      const events = of(0).pipe(
        processTasks({ pull: () => tasks.pop() ?? [], process: (ms) => timer(ms), maxConcurrent: 1 }),
      );
      const running = events.pipe(
        toTaskStats(),
        map((stats) => `${stats.waiting}${stats.running}${stats.completed}`),
      );
      expectObservable(running).toBe('(ab) 8ms (cd) 8ms (eee|)', { a: '200', b: '110', c: '101', d: '011', e: '002' });
    }));

  it('counts every kind of event, and leaves earlier values as they were', () => {
    const all = fold(
      ...[pulled(4), pulled(8), ...[0, 1, 2, 3, 4].map((id) => task('Started', id))],
      ...[task('Completed', 0), task('Failed', 1), task('Failed', 2), task('Released', 3)],
      ...['pullFailed', 'releaseFailed', 'releaseFailed', 'ackFailed', 'ackFailed', 'ackFailed'].map((type) => ({
        type,
      })),
    );
    const none = {
      running: 0,
      completed: 0,
      failed: 0,
      released: 0,
      retries: 0,
      pullFailures: 0,
      releaseFailures: 0,
      ackFailures: 0,
    };
    expect(all[0]).toEqual({ ...none, at: 0, pulled: 4, waiting: 4, idle: false });
    expect(all.at(-1)).toEqual({
      ...{ at: 16, pulled: 12, waiting: 7, running: 1, completed: 1, failed: 2, released: 1 },
      ...{ retries: 0, pullFailures: 1, releaseFailures: 2, ackFailures: 3, idle: false },
    });
  });

  it.each(['Failed', 'Released'])('takes a task that is %s without having started from those waiting', (ending) => {
    expect(fold(pulled(3), task('Started', 0), task(ending, 1)).at(-1)).toMatchObject({ waiting: 1, running: 1 });
  });

  it('counts retries, and takes a task between two attempts for running', () => {
    const all = fold(pulled(1), task('Started', 0), task('Retrying', 0), task('Retrying', 0));
    expect(all.at(-1)).toMatchObject({ waiting: 0, running: 1, retries: 2 });
  });

  it('stays idle through empty pulls, and not through one that finds tasks or fails', () => {
    const idle = { type: 'idle' };
    const all = fold(pulled(0), idle, pulled(0), pulled(1), idle, { type: 'pullFailed' });
    expect(all.map((stats) => stats.idle)).toEqual([false, true, true, false, true, false]);
  });

  it('ignores types that it does not know', () => {
    expect(fold({ type: 'taskSnoozed', id: 0 }, { type: 'toString' })).toEqual([]);
  });

  it('has no negative count for one who joins late', () => {
    const all = fold(task('Completed', 7), task('Started', 8), pulled(2));
    expect(all.map(({ waiting, pulled }) => [waiting, pulled])).toEqual([
      [0, 1],
      [0, 2],
      [2, 4],
    ]);
  });

  it('starts from nothing for each subscription', () => {
    const ids = [1, 2];
    const stats = of(0).pipe(
      map(() => task('Started', ids.pop()!)),
      toTaskStats(),
    );
    const running: number[] = [];
    for (const _ of [1, 2]) stats.subscribe((value) => running.push(value.running));
    expect(running).toEqual([1, 1]);
  });
});
