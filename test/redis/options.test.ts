import { redisQueue } from 'rxjs-juggle/redis';
import { expect, it, vi } from 'vitest';

const client = { eval: vi.fn(), duplicate() {} };
const open = (config = {}) => redisQueue({ client, stream: 'jobs', group: 'workers', ...config });

it.each([
  [{ client: {} }, 'client must be a client of ioredis or redis'],
  [{ stream: '' }, 'stream must be'],
  [{ stream: 'a{}b' }, 'make a hash tag'],
  [{ group: undefined }, 'group must be'],
  [{ lease: Infinity }, 'lease must be'],
  [{ waitTime: 30_000 }, 'waitTime must be from 0 to 20000'],
  [{ maxReceives: 0 }, 'maxReceives must be'],
  [{ deadLetters: 'dead' }, 'with maxReceives given'],
  [{ deadLetters: 'jobs', maxReceives: 3 }, 'the key of another stream'],
])('refuses %j', (config, message) => {
  expect(() => open(config)).toThrow(message);
});

it('keeps the password of a URL out of its error', () => {
  expect(() => open({ client: 'redis://:hunter2@127.0.0.1' })).toThrow(/^(?!.*hunter2).*client must be/);
});

it.each([
  [{ body: 'b', group: 'g' }, 'messages[1].group must be left out'],
  [{ body: 'b', deduplicationId: 'd' }, 'messages[1].deduplicationId must be left out'],
  ['half \uD83E', 'messages[1].body must be text with no lone surrogate'],
])('sends nothing of a list that holds %j', async (message, refusal) => {
  await expect(open().send(['a', message])).rejects.toThrow(refusal);
  expect(client.eval).not.toHaveBeenCalled();
});

it('names the messages that were not confirmed when its signal fires', async () => {
  const stop = new AbortController();
  const answers = [Promise.resolve(), new Promise(() => {})];
  const slow = { ...client, eval: () => (answers.length === 1 && stop.abort(), answers.shift()) };
  const sending = open({ client: slow }).send(Array(501).fill('a'), { signal: stop.signal });
  await expect(sending).rejects.toMatchObject({ name: 'SendError', refused: [{ error: { name: 'AbortError' } }] });
});
