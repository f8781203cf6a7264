import { firstValueFrom, from, timeout } from 'rxjs';
import { aBoolean, anObject, check, checkOptions, isObject, optional, rule } from '../../operators/support/check.js';
import { afterMigration } from '../engine/store/sql/migrations.js';
import type { Store } from '../engine/store/Store.js';
import { appender } from './store/append.js';
import { blockedBy } from './store/blockedBy.js';
import { changesOf } from './store/changes.js';
import { claim } from './store/claim.js';
import { count } from './store/count.js';
import { creator } from './store/create.js';
import { createMany } from './store/createMany.js';
import { creatorWithin } from './store/createWithin.js';
import { openDatabase, type PostgresPool, QUERY_DEADLINE } from './store/database.js';
import { dueSchedules } from './store/dueSchedules.js';
import { NO_HINTS, openHints } from './store/hints.js';
import { moveLeases } from './store/leases.js';
import { listLimits, setLimit } from './store/limits.js';
import { list } from './store/list.js';
import { nextWake } from './store/nextWake.js';
import { parker } from './store/park.js';
import { prune } from './store/prune.js';
import { peek, read, readSince } from './store/read.js';
import { requestCancel } from './store/requestCancel.js';
import { deleteSchedule, listSchedules, setSchedule } from './store/schedules.js';
import { isMigrated, migrate, MIGRATION_DEADLINE } from './store/schema/migrate.js';
import { checkSettings } from './store/settings.js';
import { signal } from './store/signal.js';
import { tickSchedules } from './store/tickSchedules.js';

/** The options of {@link postgresStore}. */
export interface PostgresStoreConfig {
  /** The schema that holds the store's tables and functions, taken exactly as written. Default: `juggle`. */
  readonly schema?: string;
  /**
   * Whether processes tell each other of their writes, by `LISTEN` and `NOTIFY`. Otherwise they poll. By default the
   * store notifies, and listens unless it is behind a pooler. Set `true` behind a pooler in session mode.
   */
  readonly notify?: boolean;
  /**
   * Accepts `synchronous_commit = off`, under which a crash of the server loses writes that were acknowledged.
   * Default: `false`.
   */
  readonly allowAsynchronousCommit?: boolean;
}

const aPool = rule(
  'a pg.Pool',
  (value) => isObject(value) && typeof value.query === 'function' && typeof value.on === 'function',
);

// PostgreSQL cuts a longer name short, and reads `$user` as the role's name even in quotes.
const aSchemaName = rule(
  'a name of 1 to 63 bytes with no NUL, other than $user',
  (value) => typeof value === 'string' && /^[^\0]+$/.test(value) && Buffer.byteLength(value) <= 63 && value !== '$user',
);

/** The pool has already dropped the idle client that failed. With no listener at all, its event ends the process. */
function ignoreIdleError(): void {}

/**
 * Keeps executions in PostgreSQL, for workers on any number of machines.
 *
 * On first use it creates or migrates its schema. While a worker or a `watch` runs it opens one connection beside the
 * pool's, to listen for notifications, and while the pool is full another, to renew leases. It never ends the pool.
 *
 * @param pool A `pg.Pool` of any size.
 */
export function postgresStore(pool: PostgresPool, config: PostgresStoreConfig = {}): Store {
  check('postgresStore', 'the pool', pool, aPool);
  check('postgresStore', 'the options', config, anObject);
  checkOptions('postgresStore', config, {
    schema: optional(aSchemaName),
    notify: optional(aBoolean),
    allowAsynchronousCommit: optional(aBoolean),
  });
  const { schema = 'juggle', notify, allowAsynchronousCommit = false } = config;

  // One listener, however many stores share the pool.
  pool.off('error', ignoreIdleError);
  pool.on('error', ignoreIdleError);

  const db = openDatabase(pool, schema);
  const leaseDb = openDatabase(pool, schema, { urgent: true });
  const slowDb = openDatabase(pool, schema, { deadline: MIGRATION_DEADLINE });
  const hints = notify === false ? NO_HINTS : openHints(db);
  const prepare = (): Promise<void> => checkSettings(db, allowAsynchronousCommit).then(() => migrate(db, slowDb));
  // Every call waits for this one, so it must end even if the pool never finishes connecting.
  const migrated = afterMigration(() => firstValueFrom(from(prepare()).pipe(timeout(QUERY_DEADLINE))));

  return {
    create: migrated(creator(db, hints)),
    createMany: migrated((executions) => createMany(db, hints, executions)),
    createWithin: creatorWithin(db, hints, { isDone: isMigrated, run: migrated(async () => {}) }),

    read: migrated((id) => read(db, id)),
    readSince: migrated((ranges) => readSince(db, ranges)),
    peek: migrated((ids) => peek(db, ids)),
    list: migrated((query) => list(db, query)),
    count: migrated((query) => count(db, query)),
    blockedBy: migrated((ids) => blockedBy(db, ids)),

    claim: migrated((request) => claim(db, hints, request)),
    nextWake: migrated((request) => nextWake(db, request)),
    renew: migrated((leases, lease) => moveLeases(leaseDb, leases, lease)),
    release: migrated(async (leases) => {
      if ((await moveLeases(leaseDb, leases, null)).length > 0) await hints.send('claimable');
    }),
    append: migrated(appender(db, hints)),
    park: migrated(parker(db, hints)),
    signal: migrated((id, given) => signal(db, hints, id, given)),
    requestCancel: migrated((id) => requestCancel(db, hints, id)),
    prune: migrated((finishedBefore, limit) => prune(db, finishedBefore, limit)),

    setLimit: migrated((limit) => setLimit(db, hints, limit)),
    listLimits: migrated(() => listLimits(db)),

    setSchedule: migrated((schedule) => setSchedule(db, hints, schedule)),
    deleteSchedule: migrated((name) => deleteSchedule(db, name)),
    listSchedules: migrated((query) => listSchedules(db, query)),
    dueSchedules: migrated((request) => dueSchedules(db, request)),
    tickSchedules: migrated((ticks) => tickSchedules(db, hints, ticks)),

    changes: notify === false ? undefined : changesOf(pool, schema, { trustsPooler: notify === true }),
  };
}
