import { lastValueFrom, of, toArray } from 'rxjs';
import { consumeQueue, defineSaga, processTasks } from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { createApi } from 'rxjs-juggle/http';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { sqsQueue } from 'rxjs-juggle/sqs';
import { describe, expect, it } from 'vitest';

const sagas = [defineSaga('job').step('a', { execute() {} })];
const engine = createEngine({ sagas, store: memoryStore() });
const queue = sqsQueue({ client: { send() {} }, queueUrl: 'jobs' });
const url = 'postgres://app:hunter2@db/app';

async function pullFailure(result) {
  const tasks = processTasks({ pull: () => Promise.resolve(result), process() {}, maxConcurrent: 1, pullRetry: 0 });
  throw (await lastValueFrom(of(0).pipe(tasks, toArray()))).find((event) => event.error).error;
}

const messageOf = (use) =>
  (async () => use())().then(
    () => expect.unreachable(),
    ({ message }) => message,
  );

describe.each([[url], ['hunter2'], [{ password: 'hunter2' }]])(
  'an error names the cause, and does not quote %j',
  (secret) => {
    it.each([
      ['store must be', () => createEngine({ sagas, store: secret })],
      ['the database must be', () => sqliteStore(secret)],
      ['client must be', () => sqsQueue({ client: secret, queueUrl: 'jobs' })],
      ['the engine must be', () => createApi(secret, { authorize: () => true })],
      ['consumeQueue: queue', () => consumeQueue(secret, {})],
      ['messages must be', () => queue.send(secret)],
      ['entries must be', () => engine.submitMany(secret)],
      ['note must be', () => engine.discard('a', { note: secret.repeat?.(1_000) ?? secret })],
      ['a pull must give an array', () => pullFailure(secret)],
    ])('%s', async (cause, use) => {
      const message = await messageOf(use);
      expect(message).toContain(cause);
      expect(message).not.toContain('hunter2');
    });
  },
);

it('quotes a name or an id that it refuses, unless that is a URL', async () => {
  expect(await messageOf(() => engine.get('order 1043'))).toMatch(/but is "order 1043"$/);
  expect(await messageOf(() => engine.get(url))).toMatch(/but is a string$/);
});

it('cuts the text that it quotes at 80 characters', async () => {
  expect(await messageOf(() => engine.get(' '.repeat(78)))).toMatch(/but is " {78}"$/);
  expect(await messageOf(() => engine.get(' '.repeat(99)))).toMatch(/but is " {79}…$/);
});
