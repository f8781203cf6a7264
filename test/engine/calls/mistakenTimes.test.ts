import { lastValueFrom, of, toArray } from 'rxjs';
import { backoff, createLimiter, defineSaga, processTasks, runSaga } from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { describe, expect, it, vi } from 'vitest';
import { checkTiming, tickAfter } from '../../../src/engine/calls/timing.js';

const YEAR = 365 * 86_400_000;
const job = defineSaga('job').step('a', { execute() {} });
const start = () => createEngine({ sagas: [job], store: memoryStore() });
const endingOf = async (saga) => (await lastValueFrom(of(0).pipe(runSaga(saga), toArray()))).at(-1);

describe('a schedule', () => {
  it.each([
    ['0 12 * * ? *', 'UTC', 'EventBridge'],
    ['0 9 ? * MON-FRI *', 'UTC', 'EventBridge'],
    ['? * * * *', 'UTC', '? only for a day'],
    ['0 0 12 ? * 2', 'UTC', 'Quartz'],
    ['0 15 10 ? * 6L', 'UTC', 'Quartz'],
    ['0 0 1-7 * */7', 'UTC', 'Vixie'],
    ['0 0 0 */2 * MON', 'UTC', 'Vixie'],
    ['0 0 * * 1/2', 'UTC', 'step of weekdays'],
    ['@daily', 'BST', 'abbreviation'],
    ['@daily', 'est', 'abbreviation'],
    ['@daily', 'IST', 'abbreviation'],
  ])('of %s in %s is refused, and the error speaks of %s', async (cron, timezone, cause) => {
    const engine = start();
    await expect(engine.schedule('s', { cron, timezone, saga: 'job' })).rejects.toThrow(cause);
    expect((await engine.schedules()).schedules).toEqual([]);
  });

  // 1 March 2027 is a Monday.
  it.each([
    ['10/20 * * * *', 'UTC', ['03-01T00:10', '03-01T00:30', '03-01T00:50', '03-01T01:10']],
    ['0 0 12 ? * MON', 'utc', ['03-01T12:00', '03-08T12:00']],
    ['0 0 12 * * ?', 'GMT', ['03-01T12:00', '03-02T12:00']],
    ['0 0 1-7 * +SUN', 'UTC', ['03-07T00:00', '04-04T00:00']],
    ['0 0 1-7 * +*/7', 'UTC', ['03-07T00:00', '04-04T00:00']],
    ['0 0 3 * 5', 'UTC', ['03-03T00:00', '03-05T00:00']],
    ['0 0 */2 * *', 'UTC', ['03-03T00:00', '03-05T00:00']],
    ['0 0 * * 1-5/2', 'Europe/London', ['03-03T00:00', '03-05T00:00', '03-08T00:00']],
  ])('of %s in %s ticks at %j', (cron, timezone, expected) => {
    let at = Date.parse('2027-03-01');
    checkTiming({ cron, timezone }, at);
    const ticks = expected.map(() => new Date((at = tickAfter({ cron, timezone }, at))).toISOString().slice(5, 16));
    expect(ticks).toEqual(expected);
  });
});

describe('a moment that is given as a span', () => {
  const moment = Date.now() + 60_000;
  const advice = /is a moment and not a span.*Date/;

  it.each([
    ['delay', () => start().submit('job', 0, { delay: moment })],
    ['delay', () => start().submitMany([{ saga: 'job', input: 0, delay: moment }])],
    ['due', () => job.sleep('s', { due: moment })],
    ['deadline', () => job.waitFor('w', { deadline: moment })],
    ['deadline', () => defineSaga('s', { deadline: moment })],
    ['every', () => job.poll('p', { check() {}, every: moment })],
    ['timeout', () => job.step('s', { execute() {}, timeout: moment })],
    ['retry.delay', () => job.step('s', { execute() {}, retry: { delay: moment } })],
    ['period', () => processTasks({ pull: () => [], process() {}, maxConcurrent: 1, period: moment })],
    ['max', () => backoff({ max: moment })],
    ['rate.per', () => createLimiter({ maxConcurrent: 1, rate: { count: 1, per: moment } })],
  ])('is refused as %s (%#)', async (option, use) => {
    const refusal = (async () => use())();
    await expect(refusal).rejects.toThrow(`${option} must be`);
    await expect(refusal).rejects.toThrow(advice);
  });

  it('fails a wait whose function gives it', async () => {
    const { type, error } = await endingOf(job.sleep('s', { due: () => moment }));
    expect([type, error.message]).toEqual(['failed', expect.stringMatching(advice)]);
  });

  it('ends the retries whose delay gives it', async () => {
    const execute = vi.fn(() => Promise.reject(new Error('busy')));
    const { error } = await endingOf(job.step('s', { execute, retry: { delay: () => moment } }));
    expect([error.message, execute.mock.calls.length]).toEqual(['busy', 1]);
  });

  it('is told from a long span, and from a Date', async () => {
    const engine = start();
    for (const delay of [30 * YEAR, 100 * YEAR]) {
      const { wakeAt, createdAt } = await engine.submit('job', 0, { delay });
      expect(wakeAt - createdAt).toBe(delay);
    }
    expect((await engine.submit('job', 0, { delay: new Date(moment + YEAR) })).wakeAt).toBe(moment + YEAR);
  });
});

it('prunes up to a Date', async () => {
  const engine = start();
  const { finishedAt } = await engine.cancel((await engine.submit('job', 0)).id);
  expect(await engine.prune({ finishedBefore: new Date(finishedAt) })).toBe(0);
  expect(await engine.prune({ finishedBefore: new Date(finishedAt + 1) })).toBe(1);
});
