import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'libsql';
import { lastValueFrom, Subject } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { ConflictError, createEngine, SchemaVersionError, type Store } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { describe, expect, it } from 'vitest';
import { expectClaim, listIds, submit } from '../../src/testing/store/calls.js';
import { execution } from '../../src/testing/store/fixtures.js';
import { useFiles } from './files.js';

const newFile = useFiles();

const storeOn = (db: Database.Database) => sqliteStore(db) as Required<Store>;
const idsIn = async (store: Store) => (await listIds(store)).reverse();

async function migrated() {
  const file = newFile();
  const own = new Database(file);
  const store = storeOn(own);
  await store.read([]);
  own.exec('create table orders (id)');
  return { file, own, store };
}

describe.each(["the store's connection", 'another connection'])('a transaction on %s', (which) => {
  async function begun() {
    const { file, own, store } = await migrated();
    const db = which === 'another connection' ? new Database(file) : own;
    db.exec(`begin immediate; insert into orders values ('mine')`);
    return { file, store, db, orders: () => db.prepare('select id from orders').all() };
  }

  it.each([
    ['commit', ['a', 'b'], [{ id: 'mine' }]],
    ['rollback', [], []],
  ])('shares its fate with its executions at a %s', async (ending, ids, rows) => {
    const { file, store, db, orders } = await begun();
    expect(await store.createWithin(db, [execution('a'), execution('b')])).toEqual([]);
    expect(await idsIn(storeOn(new Database(file)))).toEqual([]);
    db.exec(ending);
    expect([await idsIn(store), orders()]).toEqual([ids, rows]);
  });

  it('makes other writes wait, which then come behind it in a partition', async () => {
    const { store, db } = await begun();
    let answer: unknown;
    const creating = store.create([execution('outside', { partition: 'p' })]).then((given) => (answer = given));
    for (let turn = 0; turn < 20; turn++) await nextTurn();
    await store.createWithin(db, [execution('inside', { partition: 'p' })]);
    expect(answer).toBeUndefined();

    db.exec('commit');
    expect(await creating).toEqual([]);
    await expectClaim(store, 'after the commit', ['inside']);
  });

  it('stays usable after a known id, and after a write that fails midway', async () => {
    const { store, db, orders } = await begun();
    db.exec(`create trigger refuse before insert on juggle_records when new.record = 'bad'
             begin select raise(abort, 'refused'); end`);
    await store.createWithin(db, [execution('a')]);
    expect(await store.createWithin(db, [execution('b'), execution('a')])).toMatchObject([{ records: ['a queued'] }]);
    await expect(store.createWithin(db, [execution('c'), execution('d', { record: 'bad' })])).rejects.toThrow(
      'refused',
    );
    await store.createWithin(db, [execution('e')]);

    db.exec('commit');
    expect([await idsIn(store), orders()]).toEqual([['a', 'e'], [{ id: 'mine' }]]);
  });

  it.each(['rollback', 'commit'])(
    "stores nothing after a %s that came first, nor in the next one's place",
    async (ending) => {
      const { store, db } = await begun();
      const late = [store.createWithin(db, [execution('a')]), store.createWithin(db, [execution('b')])];
      db.exec(`${ending}; begin immediate`);
      const inTime = [store.createWithin(db, [execution('c')]), store.createWithin(db, [execution('d')])];
      const refusal = { reason: { message: expect.stringContaining('ended before the submit could write') } };
      expect(await Promise.allSettled([...late, ...inTime])).toMatchObject([
        refusal,
        refusal,
        { value: [] },
        { value: [] },
      ]);

      const last = store.createWithin(db, [execution('e')]);
      db.exec('commit');
      await expect(last).rejects.toThrow('ended before the submit could write');
      expect([db.inTransaction, await idsIn(store)]).toEqual([false, ['c', 'd']]);
    },
  );

  it('submits through an engine beside its worker, which runs it after the commit', async () => {
    const { store, db } = await begun();
    const saga = defineSaga('echo')
      .input<string>()
      .step('say', { execute: ({ input }) => input });
    const engine = createEngine({ sagas: [saga], store, period: 20 });
    const close = new Subject<void>();
    const events: string[] = [];
    const work = engine.work({ maxConcurrent: 1, close }).forEach(({ type }) => void events.push(type));

    await engine.submit('echo', 'hello', { id: 'a', transaction: db });
    await expect(engine.submit('echo', 'other', { id: 'a', transaction: db })).rejects.toThrow(ConflictError);
    for (let turn = 0; turn < 20; turn++) await nextTurn();
    expect(events).toEqual([]);
    db.exec('commit');

    expect((await lastValueFrom(engine.watch('a'))).outputs).toEqual({ say: 'hello' });
    close.next();
    await work;
  });
});

describe('a transaction', () => {
  it('that rolls back leaves its id to another that is open', async () => {
    const { file, store } = await migrated();
    const [first, second] = [new Database(file), new Database(file)];
    for (const db of [first, second]) db.exec('begin');
    await store.createWithin(first, [execution('a', { record: 'first' })]);
    const submitSecond = () => store.createWithin(second, [execution('a', { record: 'second' })]);
    await expect(submitSecond()).rejects.toThrow('cannot get the write lock. Begin it with "begin immediate"');

    first.exec('rollback');
    expect(await submitSecond()).toEqual([]);
    second.exec('commit');
    expect(await expectClaim(store, 'after both', ['a'])).toMatchObject([{ records: ['second'] }]);
  });

  it("may be a store's first use of a file that is migrated", async () => {
    const db = new Database((await migrated()).file);
    const store = storeOn(db);
    db.exec('begin immediate');
    const listing = idsIn(store);
    await store.createWithin(db, [execution('a')]);
    for (let turn = 0; turn < 5; turn++) await nextTurn();
    db.exec('commit');
    expect(await listing).toEqual(['a']);
  });

  it('never holds the migration', async () => {
    const db = new Database(newFile());
    const store = storeOn(db);
    db.exec('begin immediate; create table orders (id)');
    await expect(store.createWithin(db, [execution('a')])).rejects.toThrow('Make one call before it begins');
    db.exec('commit');
    expect(db.prepare('select name from sqlite_master').all()).toEqual([{ name: 'orders' }]);
  });

  it('is refused on a schema of a later release', async () => {
    const { own, store } = await migrated();
    own.exec('insert into juggle_migrations values (99); begin');
    await expect(store.createWithin(own, [execution('a')])).rejects.toThrow(SchemaVersionError);
  });

  it('is refused unless it is open, and on the same file', async () => {
    const [{ own, store }, elsewhere] = [await migrated(), await migrated()];
    const batch = [execution('a')];
    await expect(store.createWithin(own, batch)).rejects.toThrow('the transaction has not begun');
    await expect(store.createWithin({ query() {} }, batch)).rejects.toThrow('the transaction must be a database of');
    elsewhere.own.exec('begin');
    await expect(store.createWithin(elsewhere.own, batch)).rejects.toThrow("is not on the store's database file");
    elsewhere.own.exec('commit');
    expect([await idsIn(store), await idsIn(elsewhere.store)]).toEqual([[], []]);
  });

  it('on a database in memory must be on its very connection', async () => {
    const [own, other] = [new Database(':memory:'), new Database(':memory:')];
    const store = storeOn(own);
    await submit(store, ['a']);
    await submit(storeOn(other), ['z']);
    for (const db of [own, other]) db.exec('begin');
    await expect(store.createWithin(other, [execution('b')])).rejects.toThrow("is not on the store's database file");
    await store.createWithin(own, [execution('c')]);
    own.exec('commit');
    expect(await idsIn(store)).toEqual(['a', 'c']);
  });
});
