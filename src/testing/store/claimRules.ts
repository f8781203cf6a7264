import type { ClaimRequest, Store } from '../../engine/store/Store.js';
import { expectEqual } from '../expectEqual.js';
import {
  append,
  claim,
  expectClaim,
  expire,
  moveTo,
  read,
  signal,
  start,
  startParked,
  type StoreRules,
  submit,
} from './calls.js';
import { BRIEF, definition, execution, idsOf, LONG, numbered, ODD_TEXT } from './fixtures.js';

/** Claims all there is, lets the leases run out, and gives the `takeovers` of each claim. */
async function claimAndCrash(store: Store, worker: string): Promise<number[]> {
  const claims = await claim(store, { worker, lease: BRIEF });
  await expire();
  return claims.map(({ takeovers }) => takeovers);
}

export const claimRules: StoreRules = {
  async 'claim takes the oldest, up to the limit'(store) {
    await submit(store, ['d']);
    await submit(store, ['b'], { saga: 'refund' });
    await submit(store, ['c', 'a']);
    const sagas = ['refund', 'order'].map((name) => definition(name));
    await expectClaim(store, 'of two', ['d', 'b'], { sagas, limit: 2 });
    await expectClaim(store, 'of the rest', ['c', 'a'], { sagas, limit: Number.MAX_SAFE_INTEGER });
  },

  async 'a claim has the whole execution, at a new epoch'(store) {
    await submit(store, ['a'], { owner: 'ann', partition: 'p' });
    await moveTo(store, 'a', 'compensating');
    const before = await read(store, 'a');
    expectEqual('the claims', await claim(store), [{ ...before, epoch: 1, takeovers: 0 }]);
    expectEqual('the stored execution', await read(store, 'a'), { ...before, epoch: 1 });
  },

  async 'claim keeps to the given sagas and versions'(store) {
    for (const saga of ['order', 'refund']) {
      for (const version of [1, 2]) await store.create([execution(`${saga}${version}`, { saga, version })]);
    }
    const sagas = [definition('order', 2), definition('refund')];
    await expectClaim(store, 'with no sagas', [], { sagas: [] });
    await expectClaim(store, 'with two sagas', ['order2', 'refund1'], { sagas });
  },

  async 'claim leaves out what the worker still runs'(store) {
    await submit(store, ['a', 'b']);
    await claimAndCrash(store, 'first');
    await expectClaim(store, 'without a', ['b'], { except: ['a'], limit: 1 });
  },

  async 'claim leaves out what has ended'(store) {
    const endings = ['completed', 'failed', 'cancelled', 'stuck'] as const;
    await submit(store, endings);
    await claimAndCrash(store, 'first');
    for (const status of endings) await moveTo(store, status, status);
    await expectClaim(store, 'after the endings', []);
  },

  async 'a lease keeps others out until it expires'(store) {
    await submit(store, ['a', 'b']);
    await expectClaim(store, 'of a', ['a'], { limit: 1, lease: Number.MAX_SAFE_INTEGER });
    await moveTo(store, 'a', 'running');
    await expectClaim(store, 'of b', ['b'], { lease: BRIEF });
    await expire();
    const [claimed] = await expectClaim(store, 'after the expiry', ['b'], { worker: 'second' });
    expectEqual('the epoch', claimed?.epoch, 2);
  },

  async 'concurrent claims share nothing'(store) {
    const ids = numbered('e', 40);
    await Promise.all(ids.map((id) => store.create([execution(id)])));
    const claims = await Promise.all(numbered('w', 8).map((worker) => claim(store, { worker, limit: 4 })));
    claims.push(await claim(store));
    expectEqual('all claims together', idsOf(claims.flat()).sort(), ids);
  },

  async 'moveLeases extends the current leases alone'(store) {
    await submit(store, ['held', 'stale', 'released', 'ended']);
    const leases = await claim(store, { lease: BRIEF });
    await store.moveLeases([{ id: 'released', epoch: 1 }], undefined);
    await moveTo(store, 'ended', 'stuck');
    await expire();
    await expectClaim(store, 'by a rival', ['stale'], { lease: BRIEF, except: ['held', 'released'] });
    expectEqual('the renewed', await store.moveLeases([...leases, { id: 'unknown', epoch: 1 }], LONG + 0.5), ['held']);
    expectEqual('the renewed of none', await store.moveLeases([], LONG), []);
    await expire();
    await expectClaim(store, 'after the renewal', ['stale', 'released']);
  },

  async 'moveLeases frees the current leases alone'(store) {
    await submit(store, ['a', 'b']);
    await expectClaim(store, 'at first', ['a', 'b']);
    await store.moveLeases(
      [
        { id: 'a', epoch: 1 },
        { id: 'b', epoch: 0 },
        { id: 'unknown', epoch: 1 },
      ],
      undefined,
    );
    await expectClaim(store, 'after the release', ['a']);
    await store.moveLeases([{ id: 'a', epoch: 1 }], undefined);
    await expectClaim(store, 'after a repeat of the release', []);
  },

  async 'a resumed execution can be claimed at once'(store) {
    await submit(store, ['a']);
    await expectClaim(store, 'at first', ['a']);
    await moveTo(store, 'a', 'stuck');
    await moveTo(store, 'a', 'compensating');
    const [claimed] = await expectClaim(store, 'after the resume', ['a'], { worker: 'second' });
    expectEqual('its takeovers', claimed?.takeovers, 0);
  },

  async "takeovers count other workers' expired leases since the last append"(store) {
    await submit(store, ['a']);
    expectEqual('takeovers at first', await claimAndCrash(store, 'first'), [0]);
    expectEqual('takeovers by the same worker', await claimAndCrash(store, 'first'), [0]);
    expectEqual('takeovers by another worker', await claimAndCrash(store, 'second'), [1]);
    await store.moveLeases([{ id: 'a', epoch: 3 }], undefined);
    expectEqual('takeovers after a release', await claimAndCrash(store, 'first'), [1]);
    expectEqual('takeovers after another crash', await claimAndCrash(store, 'second'), [2]);
    await moveTo(store, 'a', 'running');
    expectEqual('takeovers after an append', await claimAndCrash(store, 'first'), [1]);
  },

  async 'claim takes no more suspects than asked for'(store) {
    await submit(store, ['a', 'b', 'c']);
    await claimAndCrash(store, 'first');
    await claimAndCrash(store, 'second');
    await submit(store, ['d', 'e', 'f']);
    await expectClaim(store, 'of another version', [], { sagas: [definition('order', 2)] });
    await expectClaim(store, 'of no suspect', ['d'], { suspects: 0, limit: 1 });
    await expectClaim(store, 'of one suspect', ['b', 'e'], { suspects: 1, limit: 2, except: ['a'] });
    await expectClaim(store, 'by their last holder', ['a', 'c', 'f'], { suspects: 0, worker: 'second' });
  },

  async 'a claim of more than maxSize comes without its log'(store) {
    await submit(store, ['small'], { record: 'x'.repeat(100) });
    await submit(store, ['long'], { record: 'x'.repeat(101) });
    await submit(store, ['signalled'], { record: 'x' });
    await signal(store, 'signalled', 'p', { value: 'x'.repeat(100) });
    const claims = await expectClaim(store, 'with a maxSize', ['small', 'long', 'signalled'], { maxSize: 100 });
    const counts = claims.map(({ seq, records, signalCount, signals }) =>
      [seq, records.length, signalCount, signals.length].join(),
    );
    expectEqual('the records and signals that are stored, and that came', counts, ['1,1,0,0', '1,0,0,0', '1,0,1,0']);
  },

  async 'claim passes over an execution that its definition has declined'(store) {
    const having = (shape: string): Partial<ClaimRequest> => ({ sagas: [definition('order', 1, shape)], limit: 1 });
    await startParked(store, 'a', { wakeIn: 0, declinedBy: ['old', ODD_TEXT] });
    await submit(store, ['b']);
    await expectClaim(store, 'by one that declined it', ['b'], having('old'));
    await expectClaim(store, 'by the other', [], having(ODD_TEXT));
    const claims = await expectClaim(store, 'by a third', ['a'], having('ol'));
    expectEqual('who declined it', claims[0]?.declinedBy, ['old', ODD_TEXT]);
    await moveTo(store, 'a', 'running');
    await store.moveLeases(claims, undefined);
    const [again] = await expectClaim(store, 'after an append', ['a'], having('old'));
    expectEqual('who declined it then', again?.declinedBy, []);
  },

  async 'an eviction fences the holder, and lets nobody else in'(store) {
    await start(store, 'held');
    await submit(store, ['free']);
    const answers = await store.send(['held', 'free', 'unknown'].map((id) => ({ type: 'evict', id })));
    expectEqual('the answers', answers, ['ok', 'ok', 'unknown']);
    expectEqual("the answer to the holder's write", await append(store, 'held', 1, 2), 'fenced');
    expectEqual('the renewed leases', await store.moveLeases([{ id: 'held', epoch: 1 }], LONG), []);
    const [claimed] = await expectClaim(store, 'after the eviction', ['free'], { worker: 'second' });
    expectEqual('the epoch of one that had no lease', claimed?.epoch, 1);
    expectEqual('the answer at the new epoch', await append(store, 'held', 2, 2), 'ok');
  },
};
