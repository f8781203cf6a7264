import { concat, of, throwError, timer } from 'rxjs';
import { processTasks } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import { backlog, inTurn, raise, timeline } from '../../support/timeline.js';

// A task is its key, its duration, and `!` if it fails. The key `_` is none.
const partitionBy = (task: string) => (task[0] === '_' ? undefined : task[0]);
const process = (task: string) => concat(timer(Number(task[1])), task[2] ? throwError(() => 'no') : of(0));
const config = { partitionBy, process, release: () => {}, maxConcurrent: 9 };

describe('partitionBy', () => {
  it('is refused without a release, since the tasks behind a failed one would be lost', () => {
    expect(() => processTasks({ ...config, pull: backlog('a'), release: undefined })).toThrow(
      'processTasks: release must be given with partitionBy, to take back the tasks behind one that fails, but is undefined',
    );
  });

  it('runs the tasks of a key in order, beside those of other keys and of none', () =>
    marbles(({ flush }) => {
      const run = timeline(
        of(0).pipe(processTasks({ ...config, pull: backlog(['a3', 'a1', 'b2', '_4', '_5', 'a2']) })),
      );
      flush();
      expect(run.only('started')).toEqual([
        ...['0 started a3', '0 started b2', '0 started _4', '0 started _5'],
        ...['3 started a1', '4 started a2'],
      ]);
    }));

  it.each([0, '', null, NaN])('takes %s for a key', (key) =>
    marbles(({ flush }) => {
      const pull = backlog(['a2', 'b1']);
      const run = timeline(of(0).pipe(processTasks({ ...config, pull, partitionBy: () => key })));
      flush();
      expect(run.only('started')).toEqual(['0 started a2', '2 started b1']);
    }),
  );

  it.each(['a1', 'a1!'])('starts a key afresh once %s has ended', (first) =>
    marbles(({ flush }) => {
      const pull = backlog([first, 'a2']);
      const run = timeline(of(0).pipe(processTasks({ ...config, pull, maxConcurrent: 1 })));
      flush();
      expect(run.only('started')).toEqual([`0 started ${first}`, '1 started a2']);
    }),
  );

  it('keeps the order through retries, and releases those behind a task that fails for good', () =>
    marbles(({ flush }) => {
      const release = vi.fn();
      const pull = backlog(['a2!', 'b5', 'a1', 'b1', 'a3']);
      const run = timeline(of(0).pipe(processTasks({ ...config, pull, release, retry: 1 })));
      flush();
      expect(run.only('failed', 'released', 'completed')).toEqual([
        ...['4 failed a2!: no', '4 released a1', '4 released a3'],
        ...['5 completed b5', '6 completed b1'],
      ]);
      expect(release.mock.calls).toEqual([[['a1', 'a3']]]);
    }));

  it('gains no slot from the waiting tasks that a failure releases', () =>
    marbles(({ flush }) => {
      const pull = backlog(['a1!', 'a1', 'b2', 'c2']);
      const run = timeline(of(0).pipe(processTasks({ ...config, pull, maxConcurrent: 1, prefetch: 3 })));
      flush();
      expect(run.only('started')).toEqual(['0 started a1!', '1 started b2', '3 started c2']);
    }));

  it('releases that key from a pull that was open at the failure, and not from the next', () =>
    marbles(({ cold, flush }) => {
      const slow = () => cold('----(t|)', { t: ['a1', 'b1', 'c1', '_1'] });
      const pull = inTurn<unknown>(
        () => ['a2!', 'c2!', '_2!'],
        slow,
        () => ['a3'],
        () => [],
      );
      const run = timeline(of(0).pipe(processTasks({ ...config, pull })));
      flush();
      expect(run.only('released', 'completed')).toEqual([
        ...['4 released a1', '4 released c1'],
        ...['5 completed b1', '5 completed _1', '7 completed a3'],
      ]);
    }));

  it('pulls again once a slow release has put the tasks back', () =>
    marbles(({ flush }) => {
      const pull = backlog(['a1!', 'a2']);
      const release = (tasks: readonly string[]) => {
        timer(5).subscribe(() => pull.left.push(...tasks));
        return timer(5);
      };
      const run = timeline(of(0).pipe(processTasks({ ...config, pull, release })));
      flush();
      expect(run.only('completed', 'idle', 'end')).toEqual(['8 completed a2', '8 idle', '8 end']);
    }));

  it('fails only the task for which it throws', () =>
    marbles(({ flush }) => {
      const partitionBy = (task: string) => (task === 'b1' ? raise('no key') : 'key');
      const run = timeline(of(0).pipe(processTasks({ ...config, pull: backlog(['a1', 'b1', 'c1']), partitionBy })));
      flush();
      expect(run.only('failed', 'started', 'end')).toEqual([
        '0 failed b1: no key',
        '0 started a1',
        '1 started c1',
        '2 end',
      ]);
    }));
});
