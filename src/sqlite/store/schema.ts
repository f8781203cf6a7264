import { pendingMigrations } from '../../engine/store/sql/migrations.js';
import { type Connection, transaction } from './database.js';

/** A released migration never changes: add to `ADDITIONS`. */
const MIGRATIONS = [
  `create table juggle_executions (
    position integer primary key autoincrement,
    id text not null unique,
    saga text not null,
    version integer not null,
    owner text,
    partition text,
    waiting integer not null,
    status text not null,
    cancellable integer not null,
    finished_at real,
    cancel_requested integer not null default 0,
    epoch integer not null default 0,
    seq integer not null default 1,
    takeovers integer not null default 0,
    worker text,
    lease_until real,
    detail text not null
  );
  create table juggle_records (
    execution integer not null,
    seq integer not null,
    epoch integer not null,
    record text not null,
    primary key (execution, seq)
  );

  create index juggle_claimable on juggle_executions (saga, version, position)
    where status in ('pending', 'running', 'compensating') and not waiting;
  create index juggle_taken_over on juggle_executions (position) where takeovers > 0;
  create index juggle_partitions on juggle_executions (partition, position)
    where partition is not null and status not in ('completed', 'failed', 'cancelled');
  create index juggle_finished on juggle_executions (finished_at)
    where status in ('completed', 'failed', 'cancelled');

  create index juggle_by_status on juggle_executions (status, position);
  create index juggle_by_saga on juggle_executions (saga, status, position);
  create index juggle_by_owner on juggle_executions (owner, status, position) where owner is not null;
  create index juggle_by_owner_saga on juggle_executions (owner, saga, status, position) where owner is not null;`,
];

/**
 * What later releases add. These have a version table of their own, as the first release refuses to start on a higher
 * `juggle_migrations`, and they only add, so that it can share the file. All but one of the new indexes hold only rows
 * that use a new feature or have a partition.
 */
const ADDITIONS = [
  `alter table juggle_executions add priority integer not null default 0;
  alter table juggle_executions add format integer not null default 1;
  alter table juggle_executions add waiting_for_signal integer not null default 0;
  alter table juggle_executions add signal_count integer not null default 0;
  alter table juggle_executions add guarded_seq integer not null default 0;
  alter table juggle_executions add admitted integer not null default 0;
  alter table juggle_executions add held integer not null default 0;
  alter table juggle_executions add parked_epoch integer;
  alter table juggle_executions add wake_at real;
  alter table juggle_executions add memo text;

  create table juggle_signals (
    execution integer not null,
    nth integer not null,
    path text not null,
    value text not null,
    primary key (execution, nth),
    unique (execution, path)
  );
  create table juggle_limits (saga text primary key, max_active integer, max_active_per_owner integer);
  create table juggle_schedules (
    revision integer primary key autoincrement,
    name text not null unique,
    saga text not null,
    owner text,
    next_at real,
    last_execution text,
    timing text not null,
    detail text not null
  );

  create index juggle_ready on juggle_executions (saga, version, priority desc, position)
    where status in ('pending', 'running', 'compensating') and not waiting and not held and wake_at is null;
  create index juggle_sleeping on juggle_executions (saga, version, wake_at)
    where wake_at is not null and status in ('pending', 'running', 'compensating');

  create index juggle_admitted on juggle_executions (saga, owner)
    where admitted and status in ('pending', 'running', 'compensating');
  create index juggle_admitted_ready on juggle_executions (saga, version, priority desc, position)
    where admitted and status in ('pending', 'running', 'compensating') and wake_at is null;
  create index juggle_held on juggle_executions (saga, owner, version, priority desc, position) where held;

  create index juggle_by_partition on juggle_executions (partition, status, position) where partition is not null;
  create index juggle_awaiting on juggle_executions (status, position) where waiting_for_signal;
  create index juggle_awaiting_by_saga on juggle_executions (saga, status, position) where waiting_for_signal;
  create index juggle_awaiting_by_owner on juggle_executions (owner, status, position) where waiting_for_signal;

  create index juggle_schedules_coming on juggle_schedules (saga, next_at, name) where next_at is not null;
  create index juggle_schedules_by_owner on juggle_schedules (owner, name) where owner is not null;`,
];

/** Brings the schema to the newest version. It asks again under the lock, as another process may have been quicker. */
export function migrate(db: Connection): void {
  transaction(db, 'immediate', () => pendingScripts(db).forEach(db.exec));
}

/** Whether the schema needs no migration. It throws if a later release has migrated it. */
export function isUpToDate(db: Connection): boolean {
  return pendingScripts(db).length === 0;
}

function pendingScripts(db: Connection): string[] {
  return Object.entries({ juggle_migrations: MIGRATIONS, juggle_additions: ADDITIONS }).flatMap(([table, scripts]) =>
    pendingMigrations(scripts, versionIn(db, table), table),
  );
}

function versionIn(db: Connection, table: string): number {
  if (db.all('select 1 from sqlite_master where name = ?', table).length === 0) return 0;
  const [newest] = db.all<{ version: unknown }>(`select max(version) as version from ${table}`);
  return Number(newest?.version);
}
