import { retry, VirtualTimeScheduler } from 'rxjs';
import { backoff, type BackoffConfig } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { marbles } from '../../support/marbles.js';

function delays(config: BackoffConfig, counts: number[]) {
  return counts.map((count) => {
    const scheduler = new VirtualTimeScheduler();
    let at;
    backoff({ ...config, scheduler })(undefined, count).subscribe(() => (at = scheduler.now()));
    scheduler.flush();
    return at;
  });
}

describe('backoff', () => {
  it("spaces out the attempts of RxJS's own retry", () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const work = cold('-#');
      const retried = work.pipe(retry({ count: 3, delay: backoff({ initial: 2, max: 5, jitter: 0 }) }));
      expectObservable(retried).toBe('---------------#');
      expectSubscriptions(work.subscriptions).toBe(['^!', '---^!', '--------^!', '--------------^!']);
    }));

  it('doubles from 100 ms up to 30 s, however high the count', () => {
    expect(delays({ random: () => 0 }, [1, 2, 3, 10, 5000])).toEqual([100, 200, 400, 30_000, 30_000]);
  });

  it('takes a factor, and an initial delay above the default max', () => {
    expect(delays({ initial: 10, factor: 3, jitter: 0 }, [1, 2, 3])).toEqual([10, 30, 90]);
    expect(delays({ initial: 10, factor: 1, jitter: 0 }, [1, 9])).toEqual([10, 10]);
    expect(delays({ initial: 60_000, jitter: 0 }, [1, 2])).toEqual([60_000, 60_000]);
  });

  it('takes off up to the share that jitter gives, also at the max', () => {
    expect(delays({ random: () => 1 }, [1, 20])).toEqual([50, 15_000]);
    expect(delays({ jitter: 1, random: () => 0.25 }, [1])).toEqual([75]);
  });

  it('spreads callers out by default', () => {
    const spread = delays({}, Array(50).fill(5)) as unknown as number[];
    expect(spread.every((ms) => ms >= 800 && ms <= 1600)).toBe(true);
    expect(new Set(spread).size).toBeGreaterThan(1);
  });

  it.each([
    [{ initial: 0 }, 'initial must be more than 0 milliseconds, and finite, but is 0'],
    [{ initial: Infinity }, 'initial must be more than 0 milliseconds, and finite, but is Infinity'],
    [{ max: -1 }, 'max must be at least 0 milliseconds, but is -1'],
    [{ factor: 0.5 }, 'factor must be a number of at least 1, but is 0.5'],
    [{ factor: '2' }, 'factor must be a number of at least 1, but is "2"'],
    [{ jitter: 1.5 }, 'jitter must be a number from 0 to 1, but is 1.5'],
    [{ jitter: -1 }, 'jitter must be a number from 0 to 1, but is -1'],
    [{ jitter: true }, 'jitter must be a number from 0 to 1, but is true'],
    [{ random: 0.5 }, 'random must be a function, but is 0.5'],
    [{ scheduler: {} }, 'scheduler must be an RxJS scheduler, but is an object'],
    [100, 'the options must be an object, but is 100'],
  ])('refuses %j', (config, message) => {
    expect(() => backoff(config as never)).toThrow(new TypeError(`backoff: ${message}`));
  });
});
