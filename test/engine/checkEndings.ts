import { defineSaga } from 'rxjs-juggle';
import { createEngine, type EndingMessage, type Store } from 'rxjs-juggle/engine';
import { checkQueue } from 'rxjs-juggle/testing';

/** Runs `checkQueue` on a store's endings. To send is to end an execution, and a label carries the body. */
export function checkEndings(store: Store, lease = 400) {
  const engine = createEngine({ sagas: [defineSaga('job').step('a', { execute() {} })], store, lease });
  return checkQueue(async () => {
    await engine.dropEndings('checked');
    const queue = await engine.endings('checked');
    return {
      ...queue,
      async send(messages: readonly any[]) {
        const entries = messages.map(({ body }) => ({ saga: 'job' as const, input: undefined, labels: { body } }));
        await Promise.all((await engine.submitMany(entries)).map(({ id }) => engine.cancel(id)));
      },
      async receive(limit, context) {
        const messages = (await queue.receive(limit, context)) as EndingMessage[];
        return messages.map((message) => Object.assign(message, { body: message.ending.labels!.body }));
      },
    };
  });
}
