import type { ScheduleQuery, ScheduleWrite, Store, StoredSchedule } from '../../engine/store/Store.js';
import { expectEqual } from '../expectEqual.js';
import { expectClaim, listIds, type StoreRules, submit } from './calls.js';
import { execution, LONG, numbered, ODD_TEXT, scheduleContent } from './fixtures.js';

async function named(store: Store, name: string): Promise<StoredSchedule | undefined> {
  return (await store.readSchedules({ type: 'named', name })).schedules[0];
}

/** A write that creates the schedule, or replaces it as it now is. */
async function writing(store: Store, name: string, rest?: Partial<ScheduleWrite>): Promise<ScheduleWrite> {
  return { name, revision: (await named(store, name))?.revision, content: scheduleContent(), ...rest };
}

async function put(store: Store, name: string, content: ScheduleWrite['content']): Promise<void> {
  expectEqual(`the answer for ${name}`, await store.writeSchedules([await writing(store, name, { content })]), ['ok']);
}

async function namesBy(store: Store, query: ScheduleQuery): Promise<string> {
  return (await store.readSchedules(query)).schedules.map(({ name }) => name).join();
}

export const scheduleRules: StoreRules = {
  async 'a schedule comes back as it was written, until it is deleted'(store) {
    const odd = { saga: ODD_TEXT, owner: ODD_TEXT, timing: ODD_TEXT, detail: ODD_TEXT, lastExecution: ODD_TEXT };
    for (const content of [{ ...odd, nextAt: 8e15 }, scheduleContent({ nextAt: undefined })]) {
      await put(store, ODD_TEXT, content);
      const stored = await named(store, ODD_TEXT);
      const expected = { ...content, name: ODD_TEXT, revision: true };
      expectEqual('the schedule', { ...stored, revision: Number.isSafeInteger(stored?.revision) }, expected);
    }
    await put(store, ODD_TEXT, undefined);
    expectEqual('the schedules after a delete', await namesBy(store, { type: 'page', limit: 9 }), '');
  },

  async 'schedules are paged by name, and filtered by owner'(store) {
    for (const name of 'caebd') await put(store, name, scheduleContent({ owner: name > 'b' ? 'ann' : undefined }));
    const type = 'page';
    expectEqual('the first page', await namesBy(store, { type, limit: 2 }), 'a,b');
    expectEqual('the rest', await namesBy(store, { type, after: 'b', limit: 9 }), 'c,d,e');
    expectEqual("an owner's", await namesBy(store, { type, owner: 'ann', limit: 2 }), 'c,d');
    expectEqual('the rest of those', await namesBy(store, { type, owner: 'ann', after: 'd', limit: 2 }), 'e');
  },

  async 'the schedules that are due come earliest first, with the moment when more will be'(store) {
    const due = { type: 'due', sagas: ['order'], except: [], limit: 100 } as const;
    const { now, ...nothing } = await store.readSchedules(due);
    expectEqual('the answer with no schedules', nothing, { schedules: [] });
    expectEqual('that its clock is in epoch milliseconds', Math.abs(now - Date.now()) < LONG, true);
    const later = Math.round(now) + LONG;
    const times = { a: 3_000, b: 1_000, later: later + 2, sooner: later + 1, never: undefined };
    for (const [name, nextAt] of Object.entries(times)) await put(store, name, scheduleContent({ nextAt }));
    await put(store, 'r', scheduleContent({ saga: 'refund', nextAt: 2_000 }));
    await put(store, 'soonest', scheduleContent({ saga: 'refund', nextAt: later }));

    const ask = async (query: ScheduleQuery): Promise<unknown> => [
      await namesBy(store, query),
      (await store.readSchedules(query)).nextAt,
    ];
    expectEqual('the answer', await ask(due), ['b,a', later + 1]);
    expectEqual('the answer for two sagas', await ask({ ...due, sagas: ['order', 'refund'], limit: 2 }), [
      'b,r',
      later,
    ]);
    expectEqual('the answer with an exception', await ask({ ...due, except: ['b'], limit: 1 }), ['a', later + 1]);
  },

  async 'of rival writes of a schedule one wins, and only its execution is created'(store) {
    for (const round of ['new', 'known']) {
      const write = await writing(store, 's');
      const rivals = numbered(round, 5).map((id) => ({
        ...write,
        content: scheduleContent({ lastExecution: id }),
        execution: execution(id),
      }));
      const answers = await Promise.all(rivals.map((rival) => store.writeSchedules([rival])));
      expectEqual(`the answers for a ${round} schedule`, answers.flat().sort(), [
        'ok',
        'stale',
        'stale',
        'stale',
        'stale',
      ]);
      await expectClaim(store, 'after the race', [(await named(store, 's'))?.lastExecution ?? '']);
    }
  },

  async 'the revision of a schedule never comes back'(store) {
    await put(store, 's', scheduleContent());
    const first = await writing(store, 's', { execution: execution('a') });
    await put(store, 's', undefined);
    expectEqual('the answer after a delete', await store.writeSchedules([first]), ['stale']);
    await put(store, 's', scheduleContent());
    expectEqual('the answer once it is back', await store.writeSchedules([first]), ['stale']);
    expectEqual('the answer to a stale delete', await store.writeSchedules([{ ...first, content: undefined }]), [
      'stale',
    ]);
    expectEqual('the executions', await listIds(store), []);
  },

  async 'each write of a batch of schedules gets its own answer'(store) {
    await submit(store, ['known']);
    const answers = await store.writeSchedules([
      await writing(store, 'e', { execution: execution('z', { partition: 'p' }) }),
      await writing(store, 'd', { execution: execution('known') }),
      await writing(store, 'c'),
      await writing(store, 'b', { execution: execution('stale'), revision: 7 }),
      await writing(store, 'a', { execution: execution('y', { partition: 'p' }) }),
    ]);
    expectEqual('the answers', answers, ['ok', 'stale', 'ok', 'stale', 'ok']);
    expectEqual('the schedules', await namesBy(store, { type: 'page', limit: 9 }), 'a,c,e');
    await expectClaim(store, 'after the batch', ['known', 'z']);
    expectEqual('the answer to no writes', await store.writeSchedules([]), []);
  },
};
