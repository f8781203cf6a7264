import { expectEqual } from '../expectEqual.js';
import {
  append,
  cancel,
  expectClaim,
  moveTo,
  park,
  read,
  signal,
  start,
  startParked,
  type StoreRules,
  submit,
} from './calls.js';
import { LONG, numbered, ODD_TEXT } from './fixtures.js';

export const signalRules: StoreRules = {
  async 'signals come back in order of arrival, beside the log'(store) {
    await submit(store, ['a', 'b']);
    const signals = ['z', ODD_TEXT, 'm/0/a'].map((path) => ({ path, value: `${path}!` }));
    for (const one of signals) expectEqual('the answer', await signal(store, 'a', one.path, one), 'ok');

    const stored = await read(store, 'a');
    expectEqual('the signals and the counts', [stored?.signals, stored?.signalCount, stored?.seq], [signals, 3, 1]);
    const [a, b] = await expectClaim(store, 'of both', ['a', 'b']);
    expectEqual("a claim's signals", a?.signals, signals);
    expectEqual("the other claim's signals", b?.signals, []);
    expectEqual('the answer to an append', await append(store, 'a', 1, 1), 'ok');
  },

  async 'the first signal for a path wins'(store) {
    await submit(store, ['a']);
    const values = numbered('v', 5);
    const answers = await Promise.all(values.map((value) => signal(store, 'a', 'p', { value })));
    expectEqual('the answers', answers.map(String).sort(), ['exists', 'exists', 'exists', 'exists', 'ok']);
    expectEqual('the signals', (await read(store, 'a'))?.signals, [
      { path: 'p', value: values[answers.indexOf('ok')] },
    ]);
    await moveTo(store, 'a', 'completed');
    expectEqual('the answer after the end', await signal(store, 'a', 'p'), 'exists');
  },

  async 'only an unfinished execution takes signals'(store) {
    await submit(store, ['a']);
    expectEqual('the answer for an unknown id', await signal(store, 'b', 'p'), 'unknown');
    await moveTo(store, 'a', 'stuck');
    expectEqual('the answer while it is stuck', await signal(store, 'a', 'p'), 'ok');
    await moveTo(store, 'a', 'failed');
    expectEqual('the answer once it has failed', await signal(store, 'a', 'q', { seenSeq: 3 }), 'stale');
    expectEqual('the number of signals', (await read(store, 'a'))?.signals?.length, 1);
  },

  async 'an unseen signal stops only the writes that ask for it'(store) {
    await submit(store, ['a']);
    await signal(store, 'a', 'p');
    expectEqual('the answer', await append(store, 'a', 0, 1, { signalsSeen: 0 }), 'signalled');
    expectEqual('the answer to a stale one', await append(store, 'a', 1, 1, { signalsSeen: 0 }), 'fenced');
    const seen = { signalsSeen: 1 };
    expectEqual('the answer once it is seen', await append(store, 'a', 0, 1, seen), 'ok');
    await signal(store, 'a', 'q', { seenSeq: 2 });
    expectEqual('the answer to a repeat', await append(store, 'a', 0, 1, seen), 'ok');
    await cancel(store, 'a');
    const both = { signalsSeen: 0, unlessCancelled: true };
    expectEqual('the answer with a cancel too', await append(store, 'a', 0, 2, both), 'cancelRequested');
  },

  async 'a guarded write turns away senders who have not seen it'(store) {
    await submit(store, ['a']);
    await append(store, 'a', 0, 1);
    expectEqual('the answer after a plain write', await signal(store, 'a', 'p'), 'ok');
    await append(store, 'a', 0, 2, { records: ['x', 'y'], signalsSeen: 1 });
    await append(store, 'a', 0, 4);
    expectEqual('the answer after a guarded one', await signal(store, 'a', 'q', { seenSeq: 3 }), 'stale');
    expectEqual('the answer for a path that has one', await signal(store, 'a', 'p'), 'exists');
    expectEqual('the answer to one who saw it', await signal(store, 'a', 'q', { seenSeq: 4 }), 'ok');
  },

  async 'of a signal and a guarded write that race, exactly one wins'(store) {
    const ids = numbered('e', 8);
    await submit(store, ids);
    const races = ids.map(async (id, index) => {
      const calls = [() => signal(store, id, 'p'), () => append(store, id, 0, 1, { signalsSeen: 0 })];
      const answers = await Promise.all((index % 2 ? calls : calls.reverse()).map(async (call) => call()));
      return answers.filter((answer) => answer === 'ok').length;
    });
    expectEqual(
      'the winners of each race',
      await Promise.all(races),
      ids.map(() => 1),
    );
  },

  async 'only a signal that is stored wakes a parked execution'(store) {
    await startParked(store, 'a', { wakeIn: undefined });
    expectEqual('the answer', await signal(store, 'a', 'p'), 'ok');
    await expectClaim(store, 'after the signal', ['a']);
    await park(store, 'a', 2, 2, { signalsSeen: 1 });
    await signal(store, 'a', 'p');
    await expectClaim(store, 'after its repeat', []);
  },

  async 'an unseen signal stops a park'(store) {
    await start(store, 'a');
    await signal(store, 'a', 'p');
    expectEqual('the answer', await park(store, 'a', 1, 2), 'signalled');
    expectEqual('the renewed leases', await store.moveLeases([{ id: 'a', epoch: 1 }], LONG), ['a']);
    expectEqual('the answer once it is seen', await park(store, 'a', 1, 2, { signalsSeen: 1 }), 'ok');
    await expectClaim(store, 'after that', []);
  },

  async 'no race of a park and a signal loses the wake'(store) {
    const ids = numbered('e', 4);
    for (const id of ids) await start(store, id);
    const races = ids.flatMap((id, index) => {
      const calls = [() => signal(store, id, 'p'), () => park(store, id, 1, 2)];
      return (index % 2 ? calls : calls.reverse()).map(async (call) => call());
    });
    await Promise.all(races);
    await store.moveLeases(
      ids.map((id) => ({ id, epoch: 1 })),
      undefined,
    );
    await expectClaim(store, 'after the races', ids);
  },

  async 'a signal does not cut a delay short'(store) {
    await submit(store, ['a'], { delay: LONG });
    expectEqual('the answer', await signal(store, 'a', 'p'), 'ok');
    await expectClaim(store, 'after the signal', []);
  },

  async 'signals never take an execution past their maxSize'(store) {
    await submit(store, ['a'], { record: 'xx' });
    const sized = { value: 'xxxx', maxSize: 10 };
    const answers = await Promise.all(['p', 'q', 'r'].map((path) => signal(store, 'a', path, sized)));
    expectEqual('the answers', answers.map(String).sort(), ['full', 'ok', 'ok']);
    const [first] = (await read(store, 'a'))?.signals ?? [];
    expectEqual('the answer to a repeat', await signal(store, 'a', first?.path ?? '', sized), 'exists');
    expectEqual('the size', (await read(store, 'a'))?.size, 10);
  },
};
