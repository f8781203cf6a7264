import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type pg from 'pg';
import type { Store } from '../../src/engine/store/Store.js';
import { expect, it, onTestFinished } from 'vitest';
import {
  claim,
  expectClaim,
  listIds,
  moveTo,
  park,
  read,
  setLimit,
  signal,
  submit,
} from '../../src/testing/store/calls.js';
import { execution, idsOf, LONG, scheduleContent } from '../../src/testing/store/fixtures.js';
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
    await setLimit(store, { maxActive: 5, maxActivePerOwner: 1 });
    await store.configure({ type: 'subscribe', name: 'billing', saga: undefined });
    await submit(store, ['done'], { owner: 'ann', labels: { tier: 'pro' } });
    await moveTo(store, 'done', 'completed');
    await submit(store, ['first', 'second'], { partition: 'p' });
    await claim(store);
    await moveTo(store, 'first', 'running');
    await signal(store, 'first', 'one', { seenSeq: 2 });
    await park(store, 'first', 1, 2, { wakeIn: undefined, signalsSeen: 1 });
    await store.writeSchedules([{ name: 'nightly', revision: undefined, content: scheduleContent() }]);
    await store.swapRate('cloud', { revision: 0, state: 'some' });
    await store.configure({ type: 'sealed', sealed: true });
  }

  async function expectToGoOn(store: Required<Store>, config: pg.ClientConfig) {
    await submit(store, ['third'], { partition: 'p' });
    const client = await begin('begin', config);
    await store.createWithin(client, [execution('fourth', { partition: 'p' })]);
    await client.query('commit');
    await expectClaim(store, 'while the first is parked', []);

    await signal(store, 'first', 'two', { seenSeq: 2 });
    expect((await read(store, 'first'))?.signals).toHaveLength(2);
    for (const id of ['first', 'second', 'third', 'fourth']) {
      const [claim] = await expectClaim(store, `of ${id}`, [id]);
      expect(claim.records[0]).toBe(`${id} queued`);
      await moveTo(store, id, 'completed');
    }
    expect(await store.listLimits()).toMatchObject([{ maxActive: 5 }]);
    expect((await store.readSchedules({ type: 'page', limit: 9 })).schedules).toMatchObject([{ name: 'nightly' }]);
    expect(await listIds(store, { labels: { tier: 'pro' } })).toEqual(['done']);
    const endings = await store.claimEndings({ subscription: 'billing', limit: 9, lease: LONG });
    expect(endings?.map(({ executionId }) => executionId)).toEqual(['done', 'first', 'second', 'third', 'fourth']);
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
    await store.read([]);
    const skipped = ['migrations', 'positions'].map((name) => `--exclude-table=juggle.juggle_${name}`);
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

    await expect(open(pool, { schema: 'New name', migrate: false }).read([])).rejects.toThrow('was renamed');
    await expectToGoOn(open(pool, { schema: 'New name' }), {});
    await submit(open(pool, { schema: 'New name' }), ['later']);
    expect(idsOf(await successor.list({}, { limit: 9 }))).toEqual(['stranger']);
  });

  it('survives logical replication, which leaves sequences behind', async () => {
    const target = await startPostgres({ fsync: 'off' });
    onTestFinished(() => target.stop());
    const pool = newPool(target.config);
    const source = await newDatabase();
    const store = open(source.pool);
    await store.read([]);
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

  it.each([`Odd "name"; $$ '--`, 'MixedCase', 'select'])('is only read at start-up, if named %s', async (schema) => {
    await open(newPool(), { schema }).read([]);
    const readOnly = newPool({ options: '-c default_transaction_read_only=on' });
    expect(await open(readOnly, { schema }).list({}, { limit: 1 })).toEqual([]);
  });
});
