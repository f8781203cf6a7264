import { VirtualTimeScheduler } from 'rxjs';
import { memoryStore } from 'rxjs-juggle/engine';
import { checkStore } from 'rxjs-juggle/testing';
import { describe, expect, it } from 'vitest';
import {
  cancel,
  claim,
  expectClaim,
  moveTo,
  setLimit,
  signal,
  startParked,
  submit,
} from '../../../src/testing/store/calls.js';
import { execution, request } from '../../../src/testing/store/fixtures.js';

describe('memoryStore', () => {
  it('keeps the contract of a store', () => checkStore(() => memoryStore()));

  it("runs leases on the scheduler's clock", async () => {
    const scheduler = new VirtualTimeScheduler();
    const store = memoryStore({ scheduler });
    await submit(store, ['a']);
    await claim(store, { lease: 100 });

    scheduler.frame = 99;
    expect(await claim(store)).toEqual([]);
    scheduler.frame = 100;
    expect(await claim(store)).toMatchObject([{ id: 'a', epoch: 2 }]);
  });

  it('hints when a release, a resume or an ending leaves something to claim, and not at a step', async () => {
    const store = memoryStore();
    await submit(store, ['a', 'b'], { partition: 'p' });
    const claims = await expectClaim(store, 'at first', ['a']);
    let hints = 0;
    store.changes?.subscribe(({ type }) => (hints += Number(type === 'claimable')));

    await moveTo(store, 'a', 'running');
    expect(hints).toBe(0);
    await store.moveLeases(claims, undefined);
    expect(hints).toBe(1);
    await moveTo(store, 'a', 'stuck');
    await moveTo(store, 'a', 'running');
    expect(hints).toBe(2);
    await moveTo(store, 'a', 'completed');
    expect(hints).toBe(3);
  });

  it('wakes a parked execution at its time, and tells how long that is off', async () => {
    const scheduler = new VirtualTimeScheduler();
    const store = memoryStore({ scheduler });
    scheduler.frame = 50;
    await startParked(store, 'a', { wakeIn: 100 });

    scheduler.frame = 149;
    expect(await store.claim(request())).toEqual({ claims: [], wakeIn: 1 });
    scheduler.frame = 150;
    expect(await store.claim(request())).toMatchObject({ claims: [{ id: 'a' }], wakeIn: undefined });
  });

  it('hints when a signal, a cancel or room under a limit leaves something to claim', async () => {
    const store = memoryStore();
    for (const id of ['a', 'b']) await startParked(store, id);
    const hints: string[] = [];
    store.changes?.subscribe(({ type }) => hints.push(type));

    await signal(store, 'a', 'first');
    await signal(store, 'a', 'second');
    expect(hints.splice(0)).toEqual(['sent', 'claimable', 'sent']);
    await cancel(store, 'b');
    expect(hints.splice(0)).toEqual(['sent', 'claimable']);
    await setLimit(store, { maxActive: 2 });
    await moveTo(store, 'a', 'stuck');
    expect(hints).toEqual(['claimable', 'appended', 'claimable']);
  });

  it('hints only once a batch is whole', async () => {
    const store = memoryStore();
    const claims: Promise<unknown>[] = [];
    store.changes?.subscribe(() => claims.push(claim(store)));
    await store.create([execution('a'), execution('b', { priority: 1 })]);
    expect(await Promise.all(claims)).toMatchObject([[{ id: 'b' }, { id: 'a' }]]);
  });

  it('refuses a scheduler that is none', () => {
    expect(() => memoryStore({ scheduler: 5 as never })).toThrow('memoryStore: scheduler must be an RxJS scheduler');
  });
});
