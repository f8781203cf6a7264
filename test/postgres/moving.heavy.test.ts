import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Store } from '../../src/engine/store/Store.js';
import { execution, expectClaim, idsOf, moveTo, request, submit } from '../../src/testing/store/fixtures.js';
import { postgres, startPostgres } from '../support/postgres.js';
import { describeWith } from '../support/programs.js';
import { until, useCluster } from './cluster.js';

describeWith(postgres, "postgresStore's schema", () => {
  const { server, newPool, open, setup, begin } = useCluster({ wal_level: 'logical' });
  let databases = 0;

  async function newDatabase(options = '') {
    const database = `d${databases++}`;
    await newPool().query(`create database ${database} ${options}`);
    return { database, pool: newPool({ database }) };
  }

  /** Pipes `pg_dump` into `psql`. */
  async function copy(from: string, to: pg.ClientConfig, ...flags: string[]) {
    const run = (program: string, { host, port, database }: pg.ClientConfig, ...args: string[]) =>
      promisify(execFile)(join(postgres.path!, program), [
        `postgresql://postgres@${host}:${port}/${database}`,
        ...args,
      ]);
    const { stdout } = await run('pg_dump', { ...server().config, database: from }, ...flags);
    const restoring = run('psql', to, '--no-psqlrc', '--set=ON_ERROR_STOP=1');
    restoring.child.stdin!.end(stdout);
    await restoring;
  }

  /** Leaves something in every table. */
  async function fill(store: Required<Store>) {
    await store.setLimit({ saga: 'order', maxActive: 5, maxActivePerOwner: 1 });
    await submit(store, ['done'], { owner: 'ann' });
    await moveTo(store, 'done', 'completed');
    await submit(store, ['first', 'second'], { partition: 'p' });
    await store.claim(request());
    await moveTo(store, 'first', 'running');
    await store.signal('first', { path: 'one', value: '1', seenSeq: 2 });
    await store.park('first', { epoch: 1, expectedSeq: 2, wakeIn: undefined, signalsSeen: 1, unlessCancelled: true });
    await store.setSchedule({ name: 'nightly', saga: 'order', owner: undefined, timing: '', detail: '', nextAt: 1 });
  }

  async function expectToGoOn(store: Required<Store>, config: pg.ClientConfig) {
    await submit(store, ['third'], { partition: 'p' });
    const client = await begin('begin', config);
    await store.createWithin(client, [execution('fourth', { partition: 'p' })]);
    await client.query('commit');
    await expectClaim(store, 'while the first is parked', []);

    await store.signal('first', { path: 'two', value: '2', seenSeq: 2 });
    expect((await store.read('first'))?.signals).toHaveLength(2);
    for (const id of ['first', 'second', 'third', 'fourth']) {
      const [claim] = await expectClaim(store, `of ${id}`, [id]);
      expect(claim.records[0]).toBe(`${id} queued`);
      await moveTo(store, id, 'completed');
    }
    expect(await store.listLimits()).toMatchObject([{ maxActive: 5 }]);
    expect(await store.listSchedules({ limit: 9 })).toMatchObject([{ name: 'nightly' }]);
  }

  it.each([
    ['the database', []],
    ['the schema', ['--schema=juggle', '--no-owner']],
  ])('survives a dump and restore of %s', async (_what, flags) => {
    const [source, { database, pool }] = [await newDatabase(), await newDatabase()];
    await fill(open(source.pool));
    await copy(source.database, { ...server().config, database }, ...flags);
    await expectToGoOn(open(pool), { database });
  });

  it('survives a copy of its rows into tables that a store has made', async () => {
    const [source, { database, pool }] = [await newDatabase(), await newDatabase()];
    await fill(open(source.pool));
    const store = open(pool);
    await store.peek([]);
    const skipped = ['migrations', 'additions', 'positions'].map((name) => `--exclude-table=juggle.juggle_${name}`);
    await copy(source.database, { ...server().config, database }, '--data-only', ...skipped);
    await expectToGoOn(store, { database });
  });

  it('survives a copy of its database as a template', async () => {
    const source = await newDatabase();
    await fill(open(source.pool));
    await source.pool.end();
    const { database, pool } = await newDatabase(`template ${source.database}`);
    await expectToGoOn(open(pool), { database });
  });

  it('survives a rename, and leaves alone the schema that takes its old name', async () => {
    const { pool, schema, store } = setup();
    await fill(store);
    await pool.query(`alter schema ${schema} rename to "New name"`);
    const successor = open(pool, { schema });
    await submit(successor, ['stranger']);

    await expectToGoOn(open(pool, { schema: 'New name' }), {});
    await submit(open(pool, { schema: 'New name' }), ['later']);
    expect(idsOf(await successor.list({ limit: 9 }))).toEqual(['stranger']);
  });

  it('survives logical replication, which leaves sequences behind', async () => {
    const target = await startPostgres({ fsync: 'off' });
    onTestFinished(() => target.stop());
    const pool = newPool(target.config);
    const source = await newDatabase();
    const store = open(source.pool);
    await store.peek([]);
    await copy(source.database, target.config, '--schema-only');
    await source.pool.query('create publication move for all tables');
    const { host, port } = server().config;
    const origin = `host=${host} port=${port} user=postgres dbname=${source.database}`;
    await pool.query(`create subscription move connection '${origin}' publication move`);

    // A published table refuses an update or a delete unless it has a replica identity.
    await fill(store);
    const client = await begin('begin', { database: source.database });
    await store.createWithin(client, [execution('last', { saga: 'other' })]);
    await client.query('commit');
    await until(async () => {
      expect((await pool.query(`select from pg_subscription_rel where srsubstate <> 'r'`)).rowCount).toBe(0);
      expect((await pool.query(`select from juggle.juggle_executions where id = 'last'`)).rowCount).toBe(1);
    });
    await pool.query('drop subscription move');

    // The usual repair looks for the sequence of each column. The store does not rely on it.
    const owned = await pool.query(`select pg_get_serial_sequence('juggle.juggle_executions', 'position') as name`);
    expect(owned.rows).toEqual([{ name: 'juggle.juggle_positions' }]);
    await expectToGoOn(open(pool), target.config);
  });

  describe('of an earlier release', () => {
    async function restore() {
      const { database, pool } = await newDatabase();
      await pool.query(readFileSync(new URL('../fixtures/format-1/postgres.sql', import.meta.url), 'utf8'));
      return { database, pool: newPool({ database }) };
    }

    it('is not migrated behind a long transaction, which would hold up every other process', async () => {
      const { database, pool } = await restore();
      const store = open(pool);
      const reader = await begin('begin; table juggle.juggle_executions', { database });

      await expect(store.read('pending')).rejects.toThrow('a long transaction or a dump holds its tables');
      await expect(store.createWithin(reader, [execution('b')])).rejects.toThrow('could not run beside');
      await reader.query('commit');
      expect(await store.read('pending')).toMatchObject({ saga: 'fixture' });
    });

    it('is migrated once when many start together', async () => {
      const { pool } = await restore();
      const found = await Promise.all(Array.from({ length: 6 }, () => open(pool).read('pending')));
      expect(found.map((it) => it?.id)).toEqual(Array(6).fill('pending'));
    });
  });

  it('is refused once a later release has added to it', async () => {
    const { pool, schema, store, another } = setup();
    await store.peek([]);
    await pool.query(`insert into ${schema}.juggle_additions values (99)`);
    await expect(another().peek([])).rejects.toMatchObject({ name: 'SchemaVersionError' });
  });

  it.each([`Odd "name"; $$ '--`, 'MixedCase', 'select'])('is only read at start-up, if named %s', async (schema) => {
    await open(newPool(), { schema }).peek([]);
    const readOnly = newPool({ options: '-c default_transaction_read_only=on' });
    expect(await open(readOnly, { schema }).list({ limit: 1 })).toEqual([]);
  });
});
