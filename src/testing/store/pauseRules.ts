import { expectEqual } from '../expectEqual.js';
import {
  append,
  cancel,
  expectClaim,
  moveTo,
  pause,
  read,
  setLimit,
  signal,
  start,
  startParked,
  type StoreRules,
  submit,
} from './calls.js';
import { definition, LONG } from './fixtures.js';

export const pauseRules: StoreRules = {
  async 'nothing of a paused saga is claimed, whether it has started or not'(store) {
    const sagas = [definition('order'), definition('order', 2), definition('refund')];
    await startParked(store, 'due', { wakeIn: 0 });
    await submit(store, ['new'], { version: 2 });
    await submit(store, ['refund'], { saga: 'refund' });
    await pause(store);
    await expectClaim(store, 'while it is paused', ['refund'], { sagas, limit: 1 });
    expectEqual('the answers to messages', [await signal(store, 'due', 'p'), await cancel(store, 'new')], ['ok', 'ok']);
    await expectClaim(store, 'after those', [], { sagas });
    await pause(store, false);
    await expectClaim(store, 'after the pause', ['due', 'new'], { sagas });
  },

  async 'a pause stops only the writes that ask for it'(store) {
    const unlessPaused = true;
    await start(store, 'a');
    expectEqual('the answer before the pause', await append(store, 'a', 1, 2, { unlessPaused }), 'ok');
    await pause(store);
    expectEqual('whether it reads as paused', (await read(store, 'a'))?.paused, true);
    expectEqual('the answer to a repeat', await append(store, 'a', 1, 2, { unlessPaused }), 'ok');
    expectEqual('the answer to a stale one', await append(store, 'a', 0, 3, { unlessPaused }), 'fenced');
    expectEqual('the answer', await append(store, 'a', 1, 3, { unlessPaused }), 'paused');
    expectEqual('the answer to one that does not ask', await append(store, 'a', 1, 3), 'ok');
    expectEqual('the renewed leases', await store.moveLeases([{ id: 'a', epoch: 1 }], LONG), ['a']);
  },

  async 'a pause and a limit leave each other alone'(store) {
    await start(store, 'a');
    await pause(store);
    const paused = { saga: 'order', paused: true, active: 1 };
    expectEqual('the limits', await store.listLimits(), [paused]);
    await setLimit(store, { maxActive: 3 });
    await setLimit(store);
    expectEqual('the limits once one is set and removed', await store.listLimits(), [paused]);
    await setLimit(store, { maxActive: 3 });
    await pause(store, false);
    expectEqual('the limits after the pause', await store.listLimits(), [{ ...paused, paused: false, maxActive: 3 }]);
    await setLimit(store);
    expectEqual('the limits with neither', await store.listLimits(), []);
  },

  async 'blockedBy names a pause first, for all that have not ended'(store) {
    await start(store, 'running', { partition: 'p' });
    await submit(store, ['behind', 'stuck'], { partition: 'p' });
    await moveTo(store, 'stuck', 'stuck');
    await pause(store);
    const blockers = await store.blockedBy(['running', 'behind', 'stuck']);
    expectEqual(
      'the blockers',
      blockers.map((blocker) => blocker?.type ?? 'none'),
      ['pause', 'pause', 'none'],
    );
  },
};
