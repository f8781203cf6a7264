import { EMPTY, map, NEVER, of, take, timer } from 'rxjs';
import { consumeQueue, processTasks, toResults } from 'rxjs-juggle';
import { memoryQueue } from 'rxjs-juggle/testing';
import { describe, expect, it, vi } from 'vitest';
import { marbles } from '../../support/marbles.js';
import { advance, backlog, inTurn, raise, timeline, useFakeClock } from '../../support/timeline.js';

useFakeClock();

const failSoon = () => timer(2).pipe(map(() => raise('no')));

describe('pullStarted', () => {
  it('shows a pull that hangs', () => {
    const run = timeline(of(0).pipe(processTasks({ pull: () => NEVER, process: () => {}, maxConcurrent: 3 })));
    expect([run.announced, run.lines]).toEqual([['0 pulling 3'], []]);
    run.subscription.unsubscribe();
  });

  it('comes before the pull, which a subscriber who leaves there prevents', () => {
    const pull = vi.fn(backlog('a'));
    of(0)
      .pipe(processTasks({ pull, process: () => {}, maxConcurrent: 1 }), take(1))
      .subscribe();
    expect(pull).not.toHaveBeenCalled();
  });
});

describe('taskRetrying', () => {
  const retries = ({ announced }: { announced: string[] }) => announced.filter((line) => line.includes('retrying'));
  const failing = (retry: object) =>
    timeline(of(0).pipe(processTasks({ pull: backlog('a'), process: failSoon, maxConcurrent: 1, retry })));

  it('comes at each failure that will be retried, with the error and the next attempt', async () => {
    const run = failing({ count: 2, delay: 10 });
    await advance(100);
    expect(retries(run)).toEqual(['2 retrying a 2: no', '14 retrying a 3: no']);
    expect(run.only('failed')).toEqual(['26 failed a: no']);
  });

  it('does not come for a retry that the delay refuses', async () => {
    const run = failing({ delay: () => EMPTY });
    await advance(100);
    expect([retries(run), run.only('failed')]).toEqual([[], ['2 failed a: no']]);
  });

  it('lies between the start and the ending of a task that never waits', () => {
    const types: string[] = [];
    const process = inTurn<unknown>(
      () => raise('no'),
      () => 'done',
    );
    of(0)
      .pipe(processTasks({ pull: backlog('a'), process, maxConcurrent: 1, retry: 1 }))
      .subscribe((event) => 'task' in event && types.push(event.type));
    expect(types).toEqual(['taskStarted', 'taskRetrying', 'taskCompleted']);
  });

  it('comes from a consumer too', async () => {
    const queue = memoryQueue();
    await queue.send(['a']);
    const attempts: number[] = [];
    of(0)
      .pipe(consumeQueue(queue, { process: failSoon, maxConcurrent: 1, retry: 1 }))
      .subscribe((event) => event.type === 'taskRetrying' && attempts.push(event.attempt));
    await advance(100);
    expect(attempts).toEqual([2]);
  });
});

describe('toResults', () => {
  const run = (durations: number[], process: (ms: number) => unknown) =>
    of(0).pipe(processTasks({ pull: backlog(durations), process, maxConcurrent: 3 }), toResults());

  it('emits each result as its task completes', () =>
    marbles(({ expectObservable }) => {
      expectObservable(run([4, 2], (ms) => timer(ms).pipe(map(() => String(ms))))).toBe('--2-(4|)');
    }));

  it("errors with the first task's error, and aborts the others", () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const work = [cold('-(a|)'), cold('---#', {}, 'no'), cold('------(c|)')];
      expectObservable(run([0, 1, 2], (index) => work[index])).toBe('-a-#', undefined, 'no');
      expectSubscriptions(work[2]!.subscriptions).toBe('^--!');
    }));
});
