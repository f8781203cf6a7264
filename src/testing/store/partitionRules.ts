import { expectEqual } from '../expectEqual.js';
import { append, claim, expectClaim, expire, listIds, moveTo, read, start, type StoreRules, submit } from './calls.js';
import { BRIEF, definition, execution, idsOf, numbered } from './fixtures.js';

const partition = 'p';

export const partitionRules: StoreRules = {
  async 'a partition runs one at a time, in order'(store) {
    await submit(store, ['d', 'c', 'b', 'a'], { partition });
    await submit(store, ['other'], { partition: 'q' });
    await submit(store, ['free1', 'free2']);
    await expectClaim(store, 'at first', ['d', 'other', 'free1', 'free2']);
    for (const [id, status, next] of [
      ['d', 'completed', 'c'],
      ['c', 'failed', 'b'],
      ['b', 'cancelled', 'a'],
    ] as const) {
      await moveTo(store, id, 'running');
      await expectClaim(store, `while ${id} runs`, []);
      await moveTo(store, id, status);
      await expectClaim(store, `once ${id} is ${status}`, [next]);
    }
  },

  async 'a partition waits for its first, whoever can run it'(store) {
    await submit(store, ['a'], { partition, saga: 'refund' });
    await submit(store, ['b'], { partition });
    const sagas = ['order', 'refund'].map((name) => definition(name));
    await expectClaim(store, "without the first one's saga", []);
    await expectClaim(store, 'with it', ['a'], { sagas, lease: BRIEF });
    await expire();
    await expectClaim(store, 'that leaves the first one out', [], { sagas, except: ['a'] });
  },

  async 'a stuck execution holds its partition back'(store) {
    await submit(store, ['a', 'b'], { partition });
    await moveTo(store, 'a', 'stuck');
    await submit(store, ['c'], { partition });
    await expectClaim(store, 'behind a stuck one', []);
    await moveTo(store, 'a', 'running');
    await expectClaim(store, 'after the resume', ['a']);
    await moveTo(store, 'a', 'completed');
    await expectClaim(store, 'after its ending', ['b']);
  },

  async 'writing to a waiting execution lets nobody jump the line'(store) {
    await submit(store, ['a', 'b', 'c', 'd'], { partition });
    await moveTo(store, 'b', 'cancelled');
    await moveTo(store, 'c', 'stuck');
    await moveTo(store, 'c', 'running');
    await expectClaim(store, 'at first', ['a']);
    await moveTo(store, 'a', 'completed');
    await expectClaim(store, 'after the first', ['c']);
  },

  async 'creating a known id leaves its partition as it is'(store) {
    await submit(store, ['a'], { partition });
    await moveTo(store, 'a', 'completed');
    await Promise.all(['a', 'b'].map((id) => store.create([execution(id, { partition })])));
    await expectClaim(store, 'after the repeat', ['b']);
  },

  async 'a create or a cancel that races an ending strands nothing'(store) {
    for (const round of numbered('round', 4)) {
      const lines = numbered(round, 8);
      for (const line of lines) await submit(store, [`${line}a`, `${line}b`], { partition: line });
      await Promise.all(
        lines.flatMap((line) => [
          moveTo(store, `${line}a`, 'completed'),
          moveTo(store, `${line}b`, 'cancelled'),
          read(store, line).then(() => store.create([execution(`${line}c`, { partition: line })])),
        ]),
      );
      const claimed = idsOf(await claim(store)).sort();
      expectEqual(
        'the claim after the race',
        claimed,
        lines.map((line) => `${line}c`),
      );
    }
  },

  async 'concurrent creates line up by position'(store) {
    await Promise.all(
      numbered('e', 12)
        .reverse()
        .map((id) => store.create([execution(id, { partition })])),
    );
    const line = (await listIds(store)).reverse();
    expectEqual('the length of the line', line.length, 12);
    for (const id of line) {
      await expectClaim(store, `at the turn of ${id}`, [id]);
      await moveTo(store, id, 'completed');
    }
  },

  async 'a discarded execution lets its partition go on'(store) {
    await start(store, 'a', { partition: 'p' });
    await submit(store, ['b', 'c'], { partition: 'p' });
    await moveTo(store, 'a', 'stuck');
    await moveTo(store, 'a', 'discarded');
    expectEqual('the answer to a write', await append(store, 'a', 1, 4), 'fenced');
    await expectClaim(store, 'after the discard', ['b']);
    for (const id of ['b', 'c']) await moveTo(store, id, 'completed');
    await submit(store, ['d'], { partition: 'p' });
    await expectClaim(store, 'of a later submit', ['d']);
  },
};
