import { EventEmitter } from 'node:events';
import pg from 'pg';
import { lastValueFrom, NEVER, Observable, of, Subject, Subscription, throwError, timer } from 'rxjs';
import { whileLeader, type WhileLeaderConfig } from 'rxjs-juggle/postgres';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { pgbouncer, startPgbouncer } from '../support/pgbouncer.js';
import { postgres, type PostgresServer, startPostgres } from '../support/postgres.js';
import { describeWith } from '../support/programs.js';

/** Subscribes a contender whose work only notes that it runs. */
function contend(config: Omit<WhileLeaderConfig, 'name'> & { name?: string }) {
  const work = new Subject<never>();
  const state = { terms: 0, completed: false, errors: [] as unknown[] };
  const subscription = new Observable<never>((subscriber) => {
    state.terms++;
    return work.subscribe(subscriber);
  })
    .pipe(whileLeader({ name: 'feed', onError: (error) => state.errors.push(error), ...config }))
    .subscribe({ complete: () => (state.completed = true) });
  return Object.assign(state, { work, subscription, leads: () => work.observed });
}

describeWith(postgres, 'whileLeader on PostgreSQL', () => {
  let server: PostgresServer;
  let pool: pg.Pool;
  let running: Subscription;

  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server.stop());
  beforeEach(() => {
    running = new Subscription();
    // It has no error listener, so an error from a client that was put back would fail the run.
    pool = new pg.Pool(server.config);
  });
  afterEach(async () => {
    running.unsubscribe();
    await pool.end();
  });

  const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 20_000, interval: 10 });
  const join = (config: Partial<WhileLeaderConfig> = {}) => {
    const contender = contend({ pool, period: 20, ...config });
    running.add(contender.subscription);
    return contender;
  };
  async function query(text: string) {
    const client = new pg.Client(server.config);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  /** A pool that counts the queries of its clients, and can lose their answers. */
  function watched() {
    const watch = { queries: 0, cutOff: false, client: undefined as pg.PoolClient | undefined };
    const connect = async () => {
      if (watch.cutOff) throw new Error('cut off');
      const client = (watch.client = await pool.connect());
      return {
        query: (text: string) => {
          watch.queries++;
          return watch.cutOff ? new Promise<never>(() => {}) : client.query(text);
        },
        on: (event: 'error', listener: (error: Error) => void) => client.on(event, listener),
        release: (destroy: boolean) =>
          watch.cutOff ? running.add(() => client.release(true)) : client.release(destroy),
      };
    };
    return Object.assign(watch, { connect });
  }

  it('has one leader for each name, which a standby replaces when it leaves after many checks', async () => {
    const [leaderPool, standbyPool] = [watched(), watched()];
    const first = join({ pool: leaderPool });
    await until(first.leads);
    const second = join({ pool: standbyPool });
    const elsewhere = join({ name: "another's; name" });
    await until(() => leaderPool.queries > 14 && standbyPool.queries > 15 && elsewhere.leads());
    expect([first.terms, second.terms]).toEqual([1, 0]);

    first.subscription.unsubscribe();
    await until(second.leads);
    expect([...first.errors, ...second.errors]).toEqual([]);
  });

  describeWith(pgbouncer, 'behind PgBouncer in transaction mode', () => {
    it('has one leader at a time, and leaves no lock behind', async () => {
      const pooler = await startPgbouncer(server, 2);
      const pooled = new pg.Pool(pooler.config);
      onTestFinished(() => pooled.end().then(() => pooler.stop()));
      const all = [0, 1, 2].map(() => join({ pool: pooled }));

      for (const _term of all) {
        await until(() => all.some(({ leads }) => leads()));
        await query('select pg_sleep(0.2)');
        const leaders = all.filter(({ leads }) => leads());
        expect(leaders).toHaveLength(1);
        leaders[0]!.subscription.unsubscribe();
      }
      expect(all).toMatchObject(all.map(() => ({ terms: 1, errors: [] })));
      await until(async () => (await query(`select from pg_locks where locktype = 'advisory'`)).length === 0);
    });
  });

  it('keeps no transaction open for longer than a period', async () => {
    await until(join().leads);
    const began = async () =>
      String(
        (await query(`select virtualtransaction from pg_locks where locktype = 'advisory'`))[0].virtualtransaction,
      );
    const first = await began();
    await until(async () => (await began()) !== first);
  });

  it('steps down when its backend is ended, and stands again', async () => {
    const first = join();
    await until(first.leads);
    const second = join();
    await query(`select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'`);
    await until(() => first.errors.length > 0 && first.terms + second.terms === 2);
    expect(first.errors).toHaveLength(1);
    expect([first, second].filter(({ leads }) => leads())).toHaveLength(1);

    second.subscription.unsubscribe();
    await until(first.leads);
  });

  it('outlives the end of every backend, and a restart of the server', async () => {
    const both = [join(), join()];
    const terms = () => both[0]!.terms + both[1]!.terms;
    await until(() => terms() === 1 && pool.totalCount === 2);
    await query(`select pg_terminate_backend(pid) from pg_stat_activity
      where pid <> pg_backend_pid() and backend_type = 'client backend'`);
    await until(() => terms() >= 2);
    await server.halt('immediate');
    await until(() => !both.some(({ leads }) => leads()));
    await server.restart();
    await until(() => both.some(({ leads }) => leads()));
    expect(both.filter(({ leads }) => leads())).toHaveLength(1);
  });

  it('steps down when its session has lost the lock', async () => {
    const leaderPool = watched();
    const leader = join({ pool: leaderPool, period: 300 });
    await until(leader.leads);
    await leaderPool.client!.query('rollback');
    await until(() => leader.terms === 2);
    expect(leader.errors).toEqual([new Error('whileLeader: the connection no longer holds the lock "feed"')]);
  });

  it('has the server free the lock of a leader that is cut off with its connection open', async () => {
    const leaderPool = watched();
    const first = join({ pool: leaderPool, timeout: 1_000 });
    await until(first.leads);
    leaderPool.cutOff = true;
    const second = join();
    await until(second.leads);
    expect(first.leads()).toBe(false);
  });

  it('says why it does not lead on a hot standby, and leads once that is promoted', async () => {
    const replica = await startPostgres({}, server);
    const replicaPool = new pg.Pool(replica.config);
    onTestFinished(() => replicaPool.end().then(replica.stop));
    const contender = join({ pool: replicaPool });
    await until(() => contender.errors.length > 1 || contender.terms > 0);
    expect(contender.terms).toBe(0);
    expect(contender.errors[0]).toEqual(new Error('whileLeader: the server is a hot standby, not the primary'));

    await replicaPool.query('select pg_promote()');
    await until(contender.leads);
  });

  it('frees the lock when the work completes or errors', async () => {
    const lead = <T>(work: Observable<T>) => lastValueFrom(work.pipe(whileLeader({ pool, name: 'feed', period: 20 })));
    expect(await lead(of(1))).toBe(1);
    await expect(lead(throwError(() => new Error('boom')))).rejects.toThrow('boom');
    expect(await lead(of(2))).toBe(2);
    expect(pool.totalCount).toBe(0);
  });

  it.each([
    [{ database: 'missing' }, 'database "missing" does not exist'],
    [{ user: 'nobody' }, 'role "nobody" does not exist'],
  ])('errors when it cannot log in with %o', async (wrong, complaint) => {
    const refused = new pg.Pool({ ...server.config, ...wrong });
    await expect(lastValueFrom(NEVER.pipe(whileLeader({ pool: refused, name: 'feed' })))).rejects.toThrow(complaint);
    await refused.end();
  });
});

describe('whileLeader in virtual time', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());
  const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);

  function fakePool(state: { free: boolean; hangs?: boolean }) {
    const client = Object.assign(new EventEmitter(), {
      query: vi.fn(async (text: string) =>
        state.hangs ? new Promise<never>(() => {}) : { rows: state.free || text.includes('recovery') ? [1] : [] },
      ),
      release: vi.fn(),
    });
    return { client, state, connect: vi.fn(async () => client) };
  }

  it('tries every second on one connection', async () => {
    const pool = fakePool({ free: false });
    const contender = contend({ pool });
    await pass(2_500);
    pool.state.free = true;
    await pass(499);
    expect(contender.leads()).toBe(false);
    await pass(1);
    expect([contender.leads(), pool.connect.mock.calls.length]).toEqual([true, 1]);
    contender.subscription.unsubscribe();
    expect([pool.client.release.mock.calls, vi.getTimerCount()]).toEqual([[[true]], 0]);
  });

  it('steps down at the timeout of a check, well before the server frees the lock', async () => {
    const pool = fakePool({ free: true });
    const leader = contend({ pool });
    await pass(0);
    pool.state.hangs = true;
    await pass(5_999);
    expect(leader.leads()).toBe(true);
    await pass(1);
    expect([leader.leads(), pool.client.release.mock.calls]).toEqual([false, [[true]]]);
    expect(pool.client.query).toHaveBeenCalledWith(expect.stringContaining('session_timeout = 11000'));
  });

  it('destroys a connection that comes too late', async () => {
    const pool = fakePool({ free: true });
    pool.connect.mockImplementation(() => lastValueFrom(timer(100)).then(() => pool.client));
    contend({ pool }).subscription.unsubscribe();
    await pass(100);
    expect([pool.client.release.mock.calls, pool.client.query.mock.calls]).toEqual([[[true]], []]);
  });

  it('keeps standing when a login is refused after one has worked', async () => {
    const pool = fakePool({ free: true });
    const leader = contend({ pool });
    await pass(0);
    pool.connect.mockRejectedValueOnce(Object.assign(new Error('password'), { code: '28P01' }));
    pool.client.emit('error', new Error('reset'));
    await pass(2_000);
    expect([leader.terms, leader.errors.length]).toEqual([2, 2]);
  });

  it('completes a standby at the close', async () => {
    const pool = fakePool({ free: false });
    const standby = contend({ pool, close: timer(50) });
    await pass(50);
    expect([standby.completed, pool.client.release.mock.calls.length, vi.getTimerCount()]).toEqual([true, 1, 0]);
  });

  it('does not connect when it is closed already', () => {
    const pool = fakePool({ free: true });
    expect(contend({ pool, close: AbortSignal.abort() }).completed).toBe(true);
    expect(pool.connect).not.toHaveBeenCalled();
  });

  it.each(['its work ends', 'it loses the lock'])('lets a closed leader go on until %s', async (ending) => {
    const pool = fakePool({ free: true });
    const leader = contend({ pool, close: timer(50) });
    await pass(5_000);
    expect([leader.leads(), leader.terms, leader.completed]).toEqual([true, 1, false]);
    if (ending === 'its work ends') leader.work.complete();
    else pool.client.emit('error', new Error('reset'));
    expect([leader.leads(), leader.completed, vi.getTimerCount()]).toEqual([false, true, 0]);
  });

  it('quotes no password when it refuses a pool', () => {
    const url = 'postgres://me:hunter2@localhost/db';
    for (const config of [url, { pool: url, name: 'a' }, { pool: { password: 'hunter2' }, name: 'a' }]) {
      expect(() => whileLeader(config as never)).toThrow(/^whileLeader: (?!.*hunter2)/);
    }
  });

  it('refuses a bad option', () => {
    const pool = fakePool({ free: true });
    expect(() => whileLeader({ pool, name: '' })).toThrow('whileLeader: name must be a non-empty string, but is ""');
    expect(() => whileLeader({ pool: {} as never, name: 'a' })).toThrow('whileLeader: pool must be a pg.Pool');
  });
});
