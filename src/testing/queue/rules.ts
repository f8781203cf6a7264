import { inBatches } from '../../../operators/queue/calls.js';
import type { Message } from '../../../operators/queue/Queue.js';
import type { Rules } from '../checkRules.js';
import { expectEqual } from '../expectEqual.js';
import { numbered } from '../store/fixtures.js';
import type { Probe } from './Probe.js';

/** In leases: longer than any rule runs. */
const LONG = 600;

const bodiesOf = (messages: readonly Message[]): string[] => messages.map(({ body }) => body);

export const queueRules: Rules<Probe> = {
  'an empty queue gives no messages': async (probe) => {
    expectEqual('what is received', await probe.receive(), []);
  },

  'a message comes as it was sent': async (probe) => {
    const body = ' {"a": "<b>&amp;\\"}\n\té € 漢 ';
    await probe.send([body], 'group');
    const [message] = await probe.take(1);
    expectEqual('its body', message?.body, body);
    expectEqual('the type of its id', typeof message?.id, 'string');
    expectEqual('its receiveCount', message?.receiveCount, 1);
    expectEqual('its group', message?.group, probe.groups ? 'group' : undefined);
  },

  'every message comes, in batches of at most the limit': async (probe) => {
    const bodies = numbered('body', 2 * Math.min(probe.queue.maxBatch, 500) + 2);
    await probe.send(bodies);
    const messages = [...(await probe.take(1)), ...(await probe.take(bodies.length - 1))];
    expectEqual('the bodies', bodiesOf(messages).sort(), bodies);
    expectEqual('the number of ids', new Set(messages.map(({ id }) => id)).size, bodies.length);
    for (const batch of inBatches(messages, probe.queue.maxBatch)) await probe.ack(batch);
  },

  'a message is hidden for a lease, and then comes again': async (probe) => {
    await probe.send(['a']);
    const since = performance.now();
    const [first] = await probe.take(1);
    await probe.wait(0.6);
    await probe.expectHidden('within the lease', since, 0.95);
    const [second] = await probe.take(1);
    expectEqual('its id', second?.id, first?.id);
    expectEqual('its receiveCount', second?.receiveCount, 2);
  },

  'ack deletes its messages, and no others': async (probe) => {
    await probe.send(['a', 'b']);
    const messages = await probe.take(2);
    await probe.ack(messages.filter(({ body }) => body === 'a'));
    await probe.wait(1.2);
    const again = [...(await probe.take(1)), ...(await probe.receive())];
    expectEqual('what comes again', [...new Set(bodiesOf(again))], ['b']);
  },

  'hide keeps a message hidden past its lease': async (probe) => {
    await probe.send(['a']);
    await probe.hide(await probe.take(1), LONG);
    await probe.wait(1.2);
    expectEqual('what is received', bodiesOf(await probe.receive()), []);
  },

  'hide counts from now, and can shorten the time': async (probe) => {
    await probe.send(['a']);
    const messages = await probe.take(1);
    await probe.hide(messages, LONG);
    await probe.wait(0.6);
    const since = performance.now();
    await probe.hide(messages, 1);
    await probe.wait(0.6);
    await probe.expectHidden('before that time is over', since, 0.95);
    await probe.take(1);
  },

  'hiding for 0 ms gives a message back at once': async (probe) => {
    await probe.send(['a']);
    const messages = await probe.take(1);
    await probe.hide(messages, LONG);
    await probe.hide(messages, 0);
    const [again] = await probe.take(1, 0.5);
    expectEqual('its receiveCount', again?.receiveCount, 2);
  },

  'a stale delivery can neither hide nor release its message': async (probe) => {
    await probe.send(['a']);
    const stale = await probe.take(1);
    const current = await probe.take(1);
    await probe.hide(current, LONG);
    await probe.expectRefusal('a stale release', stale, 0);
    expectEqual('what is received after a stale release', bodiesOf(await probe.receive()), []);
    await probe.hide(current, 1);
    await probe.expectRefusal('a stale heartbeat', stale, LONG);
    await probe.take(1);
  },

  'an ack can be repeated': async (probe) => {
    await probe.send(['a']);
    const messages = await probe.take(1);
    await probe.ack(messages);
    await probe.ack(messages);
  },

  'a refusal names the very message that was given': async (probe) => {
    await probe.send(['a']);
    const messages = await probe.take(1);
    await probe.ack(messages);
    for (const { message, retryable } of await probe.tryHide(messages, 0)) {
      expectEqual('whether it is the same object', message === messages[0], true);
      expectEqual('retryable, for a deleted message', retryable, false);
    }
    expectEqual('what is received after hiding a deleted message', bodiesOf(await probe.receive()), []);
  },
};

export const groupRules: Rules<Probe> = {
  'a group comes in order': async (probe) => {
    const bodies = numbered('body', Math.min(probe.queue.maxBatch, 100) + 2);
    await probe.send(bodies, 'group');
    const received: string[] = [];
    while (received.length < bodies.length) {
      const head = await probe.take(1);
      await probe.ack(head);
      received.push(...bodiesOf(head));
    }
    expectEqual('the order', received, bodies);
  },

  'a hidden message holds back its group, and no other': async (probe) => {
    await probe.send(['a1', 'a2'], 'a');
    const head = await probe.take(1);
    await probe.hide(head, LONG);
    await probe.send(['b1'], 'b');
    const others = await probe.take(1);
    await probe.ack(others);
    expectEqual('what is received meanwhile', bodiesOf([...others, ...(await probe.receive())]), ['b1']);
    await probe.hide(head, 0);
    expectEqual('what is received once it is back', bodiesOf(await probe.take(1)), ['a1']);
  },
};
