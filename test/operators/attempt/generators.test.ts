import { Readable } from 'node:stream';
import { lastValueFrom, of, timer } from 'rxjs';
import { defineSaga, ingest, processBatches, processTasks, runSaga, toOutputs } from 'rxjs-juggle';
import { describe, expect, it, vi } from 'vitest';
import { advance, backlog, inTurn, raise, resolveAfter, timeline, useFakeClock } from '../../support/timeline.js';

useFakeClock();

async function* count() {
  yield resolveAfter(5, 1);
  yield resolveAfter(5, 2);
}

async function outcomeOf(process: () => unknown, config = {}) {
  const run = timeline(of(0).pipe(processTasks({ pull: backlog('a'), process, maxConcurrent: 1, ...config })));
  await advance(100);
  const result = run.events.find((event) => event.type === 'taskCompleted')?.result;
  return { endings: run.only('completed', 'failed'), result };
}

describe('an async generator', () => {
  const compiled = () => {
    const generator = count();
    const methods = (['next', 'return', 'throw'] as const).map((name) => [name, generator[name].bind(generator)]);
    return { ...Object.fromEntries(methods), [Symbol.asyncIterator]: () => generator };
  };

  it.each([
    ['that a callback returns', count],
    ['that a promise gives', async () => count()],
    ['that was compiled for an older target', compiled],
  ])('%s is run, and its last value is the result', async (_, process) => {
    expect(await outcomeOf(process)).toEqual({ endings: ['10 completed a'], result: 2 });
  });

  it('fails the attempt when it throws', async () => {
    const { endings } = await outcomeOf(async function* () {
      yield resolveAfter(5);
      raise('no');
    });
    expect(endings).toEqual(['5 failed a: no']);
  });

  it('stops at its next yield when it is aborted, and the retry waits for its finally', async () => {
    const log: string[] = [];
    async function* process() {
      log.push(`${Date.now()} open`);
      try {
        yield await resolveAfter(8);
        log.push('went on');
      } finally {
        await resolveAfter(2);
        log.push(`${Date.now()} closed`);
      }
    }
    await outcomeOf(process, { timeout: 5, retry: 1 });
    expect(log).toEqual(['0 open', '10 closed', '10 open', '20 closed']);
  });

  it('is run as a step', async () => {
    const outputs = lastValueFrom(of(0).pipe(runSaga(defineSaga('s').step('a', { execute: count })), toOutputs()));
    await advance(10);
    expect((await outputs).a satisfies number).toBe(2);
  });

  it('is run before the checkpoint of its page', async () => {
    const fetchAfter = () => ({ items: ['a'], cursor: 1, done: true });
    const times: number[] = [];
    of(0)
      .pipe(ingest({ from: 0, fetchAfter, processBatch: count, checkpoint: () => times.push(Date.now()) }))
      .subscribe();
    await advance(100);
    expect(times).toEqual([10]);
  });

  it('may give batches, and the one that it was fetching at an abort is released', async () => {
    async function* nextBatch() {
      yield ['a'];
      yield resolveAfter(10, ['b']);
    }
    const [processBatch, release] = [vi.fn(), vi.fn()];
    const config = { nextBatch: inTurn(nextBatch), processBatch, release, close: timer(5), closeTimeout: 0 };
    const run = timeline(of(0).pipe(processBatches(config)));
    await advance(100);
    expect(run.only('completed', 'released', 'end')).toEqual(['0 completed a', '10 released b', '10 end']);
    expect(release.mock.calls).toEqual([[[['b']]]]);
  });
});

it.each([
  ['a generator', ['a'].values()],
  ['a stream', Readable.from(['a'])],
])('%s is a plain result', async (_, value) => expect((await outcomeOf(() => value)).result).toBe(value));
