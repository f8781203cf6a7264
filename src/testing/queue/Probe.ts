import { asyncScheduler, firstValueFrom, timer } from 'rxjs';
import { within } from '../../../operators/attempt/within.js';
import type { Work } from '../../../operators/attempt/work.js';
import type { Message, QueueContext, Refused } from '../../../operators/queue/Queue.js';
import type { SendableQueue } from '../../../operators/queue/send.js';
import { quote } from '../../../operators/support/check.js';
import { expectEqual } from '../expectEqual.js';

/** Calls a queue under test, and checks what holds for every answer. Times are in leases. */
export class Probe {
  readonly queue: SendableQueue;
  readonly groups: boolean;
  readonly #delivered = new Set<Message>();
  #sent = 0;

  constructor(queue: SendableQueue, groups: boolean) {
    this.queue = queue;
    this.groups = groups;
  }

  /** Where groups are kept, each message has its own unless one is given. */
  async send(bodies: readonly string[], group?: string): Promise<void> {
    const messages = bodies.map((body) => {
      const unique = `message-${++this.#sent}`;
      return this.groups ? { body, group: group ?? unique, deduplicationId: unique } : { body };
    });
    await this.queue.send(messages);
  }

  async receive(limit = this.queue.maxBatch): Promise<readonly Message[]> {
    const messages = await this.#call((context) => this.queue.receive(limit, context));
    if (!Array.isArray(messages)) throw new Error(`receive should give an array, but gave ${quote(messages)}`);
    if (messages.length > limit) throw new Error(`receive(${limit}) gave ${messages.length} messages`);
    for (const message of messages as Message[]) {
      if (this.#delivered.has(message)) throw new Error('each delivery should be a new object');
      this.#delivered.add(message);
    }
    return messages;
  }

  /** Receives until it has `count` messages, since one receive may give fewer than there are. */
  async take(count: number, leases = 3): Promise<Message[]> {
    const end = performance.now() + leases * this.queue.lease;
    const taken: Message[] = [];
    for (;;) {
      const late = performance.now() > end;
      const messages = await this.receive(Math.min(count - taken.length, this.queue.maxBatch));
      if (taken.push(...messages) === count) return taken;
      if (messages.length > 0) continue;
      if (late) throw new Error(`${count} should have come within ${leases} leases, but ${taken.length} did`);
      await this.wait(0.05);
    }
  }

  /** Expects nothing to be received, for as long as `since` is less than `leases` ago. A slow test proves nothing. */
  async expectHidden(when: string, since: number, leases: number): Promise<void> {
    const bodies = (await this.receive()).map(({ body }) => body);
    if (performance.now() - since < leases * this.queue.lease) expectEqual(`what is received ${when}`, bodies, []);
  }

  async ack(messages: readonly Message[]): Promise<void> {
    expectNone('ack', await this.#call((context) => this.queue.ack(messages, context)));
  }

  async hide(messages: readonly Message[], leases: number): Promise<void> {
    expectNone('hide', await this.tryHide(messages, leases));
  }

  async expectRefusal(what: string, messages: readonly Message[], leases: number): Promise<void> {
    const refused = await this.tryHide(messages, leases);
    expectEqual(
      `retryable, for each refusal of ${what},`,
      refused.map(({ retryable }) => retryable),
      messages.map(() => false),
    );
  }

  tryHide(messages: readonly Message[], leases: number): Promise<readonly Refused<Message>[]> {
    return this.#call((context) => this.queue.hide(messages, leases * this.queue.lease, context));
  }

  async wait(leases: number): Promise<void> {
    await firstValueFrom(timer(leases * this.queue.lease));
  }

  #call<T>(call: (context: QueueContext) => Work<T>): Promise<T> {
    return firstValueFrom(within(Infinity, asyncScheduler, call));
  }
}

function expectNone(call: string, refused: readonly Refused<Message>[]): void {
  if (!Array.isArray(refused)) throw new Error(`${call} should give an array, but gave ${quote(refused)}`);
  expectEqual(
    `what ${call} refuses`,
    refused.map(({ error }) => String(error)),
    [],
  );
}
