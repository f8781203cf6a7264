import { expectEqual } from '../expectEqual.js';
import { append, signal, type StoreRules, submit } from './calls.js';
import { execution, LONG, numbered, ODD_TEXT, scheduleContent } from './fixtures.js';

export const settingRules: StoreRules = {
  async 'a store that is set to sealed refuses what is clear, until that is taken back'(store) {
    const clear = true;
    const schedule = { name: 's', revision: undefined, content: scheduleContent(), clear };
    const storeClear = async (): Promise<unknown[]> => [
      await store.create([execution('sealed'), execution('clear', { clear })]),
      await append(store, 'a', 0, 2, { clear }),
      await signal(store, 'a', 'p', { clear }),
      ...(await store.writeSchedules([schedule])),
    ];
    await submit(store, ['a'], { clear });
    await append(store, 'a', 0, 1, { clear });

    await store.configure({ type: 'sealed', sealed: true });
    expectEqual('the answers', await storeClear(), Array(4).fill('unsealed'));
    expectEqual('the answer to a repeat', await append(store, 'a', 0, 1, { clear }), 'ok');
    await submit(store, ['b']);
    expectEqual('the answer to what is not clear', await append(store, 'b', 0, 1), 'ok');
    await store.configure({ type: 'sealed', sealed: false });
    expectEqual('the answers once it is taken back', await storeClear(), [[], 'ok', 'ok', 'ok']);
  },

  async 'of the swaps of a rate at one revision, one wins'(store) {
    const look = (name = ODD_TEXT): Promise<unknown> =>
      store.swapRate(name, { revision: 0, state: undefined }).then(({ revision, state }) => ({ revision, state }));
    expectEqual('a rate that was never written', await look(), { revision: 0 });

    for (const revision of [0, 1]) {
      const states = numbered(`${ODD_TEXT} ${revision}`, 5);
      const answers = await Promise.all(states.map((state) => store.swapRate(ODD_TEXT, { revision, state })));
      const winners = states.filter((_, index) => answers[index]?.swapped);
      const expected = { revision: revision + 1, state: winners[0] };
      expectEqual('the number of winners', winners.length, 1);
      expectEqual('the rate', await look(), expected);
      for (const { now, revision, state } of answers) {
        expectEqual('the rate in each answer', { revision, state }, expected);
        expectEqual('that its clock is in epoch milliseconds', Math.abs(now - Date.now()) < LONG, true);
      }
    }
    expectEqual('another rate', await look('another'), { revision: 0 });
  },
};
