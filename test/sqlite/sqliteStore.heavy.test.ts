import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'libsql';
import { SchemaVersionError } from 'rxjs-juggle/engine';
import { type SqliteDatabase, sqliteStore } from 'rxjs-juggle/sqlite';
import { checkStore } from 'rxjs-juggle/testing';
import { describe, expect, it } from 'vitest';
import { execution, idsOf, moveTo, numbered, request, submit, write } from '../../src/testing/store/fixtures.js';
import { expectSameAsMemory } from '../engine/store/sql/model.js';
import { useFiles } from './files.js';

const newFile = useFiles();

/** A database that tells which statements it was given. */
function spyOn(db: SqliteDatabase) {
  const statements: string[] = [];
  const spy: SqliteDatabase = {
    exec: (sql) => (statements.push(sql), db.exec(sql)),
    prepare: (sql) => (statements.push(sql), db.prepare(sql)),
  };
  return { spy, statements };
}

describe('sqliteStore', () => {
  it('keeps the contract of a store', () => checkStore(() => sqliteStore(new Database(newFile()))));

  it('keeps it when the driver gives integers as bigints', () =>
    checkStore(() => sqliteStore(new Database(':memory:').defaultSafeIntegers(true))));

  it('answers random calls as memoryStore does', () =>
    expectSameAsMemory(() => sqliteStore(new Database(':memory:')), 40));

  it('lets several processes migrate and work on one file at once', async () => {
    const file = newFile();
    const workers = ['a', 'b', 'c'].map((name) =>
      fork(new URL('drain.ts', import.meta.url), [file, name], { execArgv: ['--import', 'tsx'] }),
    );
    await Promise.all(workers.map((worker) => once(worker, 'message')));
    for (const worker of workers) worker.send('go');
    const exits = await Promise.all(workers.map((worker) => once(worker, 'exit')));

    expect(exits.map(([code]) => code)).toEqual([0, 0, 0]);
    const totals = 'select status, epoch, seq, count(*) as count from juggle_executions group by 1, 2, 3';
    expect(new Database(file).prepare(totals).all()).toEqual([{ status: 'completed', epoch: 1, seq: 2, count: 120 }]);
  });

  it.each(['before', 'after'])(
    'waits for a lock taken %s its migration, and leaves the event loop running',
    async (when) => {
      const file = newFile();
      const store = sqliteStore(new Database(file));
      if (when === 'after') await store.read('a');
      const rival = new Database(file);
      rival.exec('begin exclusive');

      let answer: string | undefined;
      const creating = store.create(execution('a')).then((given) => (answer = given));
      for (let turn = 0; turn < 20; turn++) await nextTurn();
      expect(answer).toBeUndefined();

      rival.exec('commit');
      expect(await creating).toBe('created');
    },
  );

  it('commits concurrent writes together', async () => {
    const { spy, statements } = spyOn(new Database(':memory:'));
    const store = sqliteStore(spy);
    await submit(store, ['a']);
    statements.length = 0;

    await Promise.all([store.append('a', write(0, 1)), ...numbered('e', 20).map((id) => store.create(execution(id)))]);
    expect(statements.filter((sql) => sql === 'commit')).toHaveLength(1);
  });

  it('stores nothing of a write that fails, and all of those beside it', async () => {
    const db = new Database(':memory:');
    const store = sqliteStore(db);
    await submit(store, ['a']);
    db.exec(`create trigger refuse before insert on juggle_records when new.record = 'bad'
             begin select raise(abort, 'refused'); end`);

    const writes = ['b', 'bad', 'c'].map((id) => store.create(execution(id, { record: id })));
    const outcomes = await Promise.allSettled(writes);
    expect(outcomes).toMatchObject([{ value: 'created' }, { reason: { message: 'refused' } }, { value: 'created' }]);
    expect(idsOf(await store.list({ limit: 9 }))).toEqual(['c', 'b', 'a']);
  });

  it("leaves the user's open transaction alone", async () => {
    const db = new Database(':memory:');
    const store = sqliteStore(db);
    await submit(store, ['a']);
    db.exec('begin');

    const creating = store.create(execution('b'));
    for (let turn = 0; turn < 20; turn++) await nextTurn();
    expect(db.inTransaction).toBe(true);
    db.exec('rollback');
    expect(await creating).toBe('created');
    expect(idsOf(await store.list({ limit: 9 }))).toEqual(['b', 'a']);
  });

  it('deletes the records and signals of what it prunes', async () => {
    const db = new Database(':memory:');
    const store = sqliteStore(db);
    await submit(store, ['a', 'b']);
    for (const id of ['a', 'b']) await store.signal!(id, { path: 'approval', value: id, seenSeq: 1 });
    await moveTo(store, 'a', 'failed');
    await store.prune(Infinity, 10);
    expect(db.prepare('select record from juggle_records').all()).toEqual([{ record: 'b queued' }]);
    expect(db.prepare('select value from juggle_signals').all()).toEqual([{ value: 'b' }]);
  });

  it('claims and lists in the order of an index, with no scan and no sort', async () => {
    const db = new Database(':memory:');
    const { spy, statements } = spyOn(db);
    const store = sqliteStore(spy);
    await submit(store, ['a'], { partition: 'p' });
    await store.claim(request());
    for (let filters = 0; filters < 8; filters++) {
      const [status, saga, owner] = [1, 2, 4].map((bit) => (filters & bit ? 'failed' : undefined));
      await store.list({ status, saga, owner, before: 5, limit: 5 });
    }

    const queries = statements.filter((sql) => /^\s*(select|update).*juggle_(executions|records)/s.test(sql));
    const plans = queries.flatMap((sql) => db.prepare(`explain query plan ${sql}`).all()) as { detail: string }[];
    expect(queries.length).toBeGreaterThan(10);
    expect(plans.map(({ detail }) => detail).filter((step) => /SCAN juggle|TEMP B-TREE/.test(step))).toEqual([]);
  });

  it('needs no scan and no sort for any rule of the contract', async () => {
    const statements = new Set<string>();
    let db!: Database.Database;
    await checkStore(() => {
      db = new Database(':memory:');
      return sqliteStore({ exec: (sql) => db.exec(sql), prepare: (sql) => (statements.add(sql), db.prepare(sql)) });
    });
    await sqliteStore(db).read('a');

    const slow = [...statements].filter((sql) => {
      const plan = db.prepare(`explain query plan ${sql}`).all() as { detail: string }[];
      return plan.some(({ detail }) => /SCAN juggle_(?!limits)|TEMP B-TREE/.test(detail));
    });
    expect(statements.size).toBeGreaterThan(50);
    expect(slow).toEqual([]);
  });

  it('refuses a newer schema, and stores nothing', async () => {
    const db = new Database(':memory:');
    await sqliteStore(db).read('a');
    db.exec('insert into juggle_migrations values (99)');

    const error = await sqliteStore(db)
      .create(execution('a'))
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SchemaVersionError);
    expect(error.message).toMatch(/version 99, .* up to 1\. Upgrade/);
    expect(db.prepare('select id from juggle_executions').all()).toEqual([]);
  });

  it('tries a failed migration again on the next call', async () => {
    const db = new Database(':memory:');
    const store = sqliteStore(db);
    db.exec('create table juggle_records (mine)');
    await expect(store.read('a')).rejects.toThrow('juggle_records already exists');

    db.exec('drop table juggle_records');
    expect(await store.create(execution('a'))).toBe('created');
  });

  it('refuses what is no database', () => {
    expect(() => sqliteStore('jobs.db' as never)).toThrow(/sqliteStore: the database must be .*, but is a string/);
  });
});
