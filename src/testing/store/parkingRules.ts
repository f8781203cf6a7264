import type { ClaimRequest } from '../../engine/store/Store.js';
import { expectEqual } from '../expectEqual.js';
import {
  append,
  cancel,
  expectClaim,
  expire,
  moveTo,
  park,
  start,
  startParked,
  type StoreRules,
  submit,
} from './calls.js';
import { BRIEF, definition, LONG, numbered, ODD_TEXT, request } from './fixtures.js';

export const parkingRules: StoreRules = {
  async 'a parked execution is claimed only once its time has come'(store) {
    await startParked(store, 'later');
    await startParked(store, 'never', { wakeIn: undefined });
    await startParked(store, 'soon', { wakeIn: BRIEF });
    await expire();
    const [claimed] = await expectClaim(store, 'after the shortest wait', ['soon'], { worker: 'second' });
    expectEqual('its epoch, length and takeovers', [claimed?.epoch, claimed?.seq, claimed?.takeovers], [2, 2, 0]);
    await expectClaim(store, 'after that', []);
  },

  async 'a woken execution has its old place among the claims'(store) {
    await startParked(store, 'a', { wakeIn: 0 });
    await submit(store, ['b']);
    await expectClaim(store, 'of one', ['a'], { limit: 1 });
  },

  async 'park frees the lease and resets takeovers'(store) {
    await submit(store, ['a']);
    await expectClaim(store, 'at first', ['a'], { lease: BRIEF });
    await expire();
    await expectClaim(store, 'that takes over', ['a'], { worker: 'second' });
    await park(store, 'a', 2, 1, { wakeIn: 0 });
    expectEqual('the renewed leases', await store.moveLeases([{ id: 'a', epoch: 2 }], LONG), []);
    const [claimed] = await expectClaim(store, 'after the park', ['a']);
    expectEqual('the takeovers', claimed?.takeovers, 0);
  },

  async 'releasing a parked claim does not wake it'(store) {
    await startParked(store, 'a');
    await store.moveLeases([{ id: 'a', epoch: 1 }], undefined);
    await expectClaim(store, 'after the release', []);
  },

  async 'park is fenced by epoch, by length and by an ending'(store) {
    await start(store, 'a');
    expectEqual('the answer to another epoch', await park(store, 'a', 0, 2), 'fenced');
    expectEqual('the answer to another length', await park(store, 'a', 1, 1), 'fenced');
    expectEqual('the answer to an unknown id', await park(store, 'b', 1, 2), 'fenced');
    expectEqual('the renewed leases', await store.moveLeases([{ id: 'a', epoch: 1 }], LONG), ['a']);
    await moveTo(store, 'a', 'stuck');
    expectEqual('the answer once it is stuck', await park(store, 'a', 1, 3), 'fenced');
  },

  async 'the cancel flag stops only the parks that ask for it'(store) {
    await start(store, 'a');
    await cancel(store, 'a');
    expectEqual('the answer to a stale one', await park(store, 'a', 1, 1, { unlessCancelled: true }), 'fenced');
    expectEqual('the answer', await park(store, 'a', 1, 2, { unlessCancelled: true }), 'cancelRequested');
    expectEqual('the answer to one that does not ask', await park(store, 'a', 1, 2), 'ok');
  },

  async 'only the first cancel wakes a parked execution'(store) {
    await startParked(store, 'a', { wakeIn: undefined });
    await cancel(store, 'a');
    await expectClaim(store, 'after the cancel', ['a']);
    await park(store, 'a', 2, 2);
    expectEqual('the answer to a second cancel', await cancel(store, 'a'), 'ok');
    await expectClaim(store, 'after it', []);
  },

  async 'an append wakes a parked execution'(store) {
    await startParked(store, 'a');
    await moveTo(store, 'a', 'running');
    await expectClaim(store, 'after the append', ['a']);
  },

  async 'a repeated append does not wake a parked execution'(store) {
    await startParked(store, 'a');
    expectEqual('the answer', await append(store, 'a', 1, 1), 'ok');
    await expectClaim(store, 'after the repeat', []);
  },

  async 'a parked execution keeps its partition'(store) {
    await start(store, 'a', { partition: 'p' });
    await park(store, 'a', 1, 2);
    await submit(store, ['b'], { partition: 'p' });
    await expectClaim(store, 'while it is parked', []);
    await moveTo(store, 'a', 'completed');
    await expectClaim(store, 'once it has finished', ['b']);
  },

  async 'claims get the memo of the last park'(store) {
    await startParked(store, 'a', { wakeIn: 0, memo: ODD_TEXT });
    await store.moveLeases(await expectClaim(store, 'after the park', ['a']), undefined);
    await moveTo(store, 'a', 'running');
    const [again] = await expectClaim(store, 'after an append', ['a']);
    expectEqual('the memo', again?.memo, ODD_TEXT);
    await park(store, 'a', 3, 3, { wakeIn: 0 });
    const [last] = await expectClaim(store, 'after a park with none', ['a']);
    expectEqual('the memo then', last?.memo, undefined);
  },

  async 'renewing a healthy lease resets takeovers'(store) {
    await submit(store, ['a', 'b']);
    for (const worker of ['first', 'second']) {
      await expectClaim(store, `of the ${worker} worker`, ['a', 'b'], { worker, lease: BRIEF });
      await expire();
    }
    await store.moveLeases(
      [
        { id: 'a', epoch: 2, healthy: true },
        { id: 'b', epoch: 2 },
      ],
      BRIEF,
    );
    await store.moveLeases([{ id: 'b', epoch: 1, healthy: true }], BRIEF);
    await expire();
    const claims = await expectClaim(store, 'of a third worker', ['a', 'b'], { worker: 'third' });
    expectEqual(
      'the takeovers',
      claims.map(({ takeovers }) => takeovers),
      [1, 2],
    );
  },

  async 'a repeated park answers ok and undoes no wake'(store) {
    const guarded = { unlessCancelled: true };
    await startParked(store, 'a', guarded);
    await cancel(store, 'a');
    expectEqual('the answer after a wake', await park(store, 'a', 1, 2, guarded), 'ok');
    await expectClaim(store, 'after the repeat', ['a']);
    expectEqual('the answer after a claim', await park(store, 'a', 1, 2, guarded), 'ok');
    expectEqual('the renewed leases', await store.moveLeases([{ id: 'a', epoch: 2 }], LONG), ['a']);
  },

  async 'no race of a park and a cancel loses the wake'(store) {
    const ids = numbered('e', 4);
    for (const id of ids) await start(store, id);
    const races = ids.flatMap((id, index) => {
      const calls = [() => cancel(store, id), () => park(store, id, 1, 2, { unlessCancelled: true })];
      return (index % 2 ? calls : calls.reverse()).map(async (call) => call());
    });
    await Promise.all(races);
    await store.moveLeases(
      ids.map((id) => ({ id, epoch: 1 })),
      undefined,
    );
    await expectClaim(store, 'after the races', ids);
  },

  async 'a claim tells when the next execution comes due'(store) {
    const hours = async (rest?: Partial<ClaimRequest>): Promise<number | undefined> => {
      const { wakeIn } = await store.claim(request(rest));
      return wakeIn && Math.ceil(wakeIn / LONG);
    };
    await startParked(store, 'never', { wakeIn: undefined });
    expectEqual('the hours with none to come', await hours(), undefined);
    await startParked(store, 'parked', { wakeIn: 2.5 * LONG });
    await submit(store, ['delayed'], { delay: 1.5 * LONG });
    await startParked(store, 'due', { wakeIn: 0 });

    expectEqual('the hours', await hours(), 2);
    expectEqual('the hours of another version', await hours({ sagas: [definition('order', 2)] }), undefined);
    await moveTo(store, 'delayed', 'cancelled');
    expectEqual('the hours after an ending', await hours(), 3);
    await submit(store, ['new']);
    expectEqual('the hours when the limit was claimed', await hours({ limit: 1 }), undefined);
  },
};
