import { SendError } from 'rxjs-juggle';
import { memoryQueue } from 'rxjs-juggle/testing';
import { describe, expect, it } from 'vitest';

describe('send', () => {
  const aMessage = 'must be a string, or an object whose body is one, but is';

  it.each([
    ['a', 'messages must be an array, but is "a"'],
    [['a', null], `messages[1] ${aMessage} null`],
    [['a', { body: 1 }], `messages[1] ${aMessage} an object`],
    [['a', { body: 'b', group: '' }], 'messages[1].group must be a non-empty string, but is ""'],
    [['a', { body: 'b', deduplicationId: 1 }], 'messages[1].deduplicationId must be a non-empty string, but is 1'],
  ])('refuses %j, and sends none of it', async (messages, complaint) => {
    const queue = memoryQueue();
    await expect(queue.send(messages as never)).rejects.toThrow(complaint);
    expect(queue.size).toBe(0);
  });
});

it('a SendError quotes an error that has a message and no name', () => {
  const error = new SendError([{ message: { body: 'a' }, error: { message: 'no' }, retryable: false }], 1);
  expect(error.message).toBe('1 of 1 messages could not be sent. The first: Error: no');
});

it('a SendError counts what was refused, and has the first error as its cause', () => {
  const refused = ['a', 'b'].map((body) => ({ message: { body }, error: new Error(`no ${body}`), retryable: false }));
  const error = new SendError(refused, 5);
  expect(String(error)).toBe('SendError: 2 of 5 messages could not be sent. The first: Error: no a');
  expect([error.cause, error.refused]).toEqual([refused[0].error, refused]);
});
