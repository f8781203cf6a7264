import { expectEqual } from '../expectEqual.js';
import { expectClaim, moveTo, setLimit, type StoreRules, submit } from './calls.js';

export const blockerRules: StoreRules = {
  async 'blockedBy names the first unfinished execution of the partition'(store) {
    await submit(store, ['done', 'first'], { partition: 'p', owner: 'ann' });
    await submit(store, ['b', 'c', 'cancelled'], { partition: 'p' });
    await submit(store, ['free']);
    await moveTo(store, 'done', 'discarded');
    await moveTo(store, 'cancelled', 'cancelled');
    const first = { type: 'partition', id: 'first', owner: 'ann' };
    const blockers = await store.blockedBy(['c', 'first', 'unknown', 'b', 'cancelled', 'free']);
    expectEqual(
      'the blockers',
      blockers.map((blocker) => blocker ?? 'none'),
      [first, 'none', 'none', first, 'none', 'none'],
    );
  },

  async 'blockedBy names the limit that has no room'(store) {
    await setLimit(store, { maxActive: 2, maxActivePerOwner: 1 });
    await submit(store, ['a', 'behind'], { owner: 'ann', partition: 'p' });
    await submit(store, ['ann'], { owner: 'ann' });
    await submit(store, ['bob'], { owner: 'bob' });
    const blockers = async (): Promise<unknown[]> =>
      (await store.blockedBy(['a', 'behind', 'ann', 'bob'])).map((one) =>
        one?.type === 'limit' ? `${one.limit} ${one.max}` : one?.type === 'partition' ? one.id : 'none',
      );

    expectEqual('the blockers at first', await blockers(), ['none', 'a', 'none', 'none']);
    await expectClaim(store, 'of one', ['a'], { limit: 1 });
    expectEqual('the blockers then', await blockers(), ['none', 'a', 'maxActivePerOwner 1', 'none']);
    await expectClaim(store, 'of another', ['bob']);
    expectEqual('the blockers at both limits', await blockers(), ['none', 'a', 'maxActive 2', 'none']);
  },
};
