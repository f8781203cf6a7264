import { SchemaVersionError } from '../engine/store/SchemaVersionError.js';
import { INDEXES, TABLE_NAMES } from '../engine/store/tables/schema.js';
import { type Connection, transaction } from './database.js';
import { indexNameOf, type Layout, LAYOUTS, toOrder } from './layout.js';

const SCHEMA_VERSION = 2;

/** The tables of release 0.1.0. */
const FIRST_TABLES = `
  create table juggle_migrations (version integer primary key);
  insert into juggle_migrations values (1);
  create table juggle_executions (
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
  );`;

/** What release 0.2.0 added, as far as it is still in use. That release kept version 1, and made `juggle_additions`. */
const ADDITIONS = `
  alter table juggle_executions add priority integer not null default 0;
  alter table juggle_executions add waiting_for_signal integer not null default 0;
  alter table juggle_executions add signal_count integer not null default 0;
  alter table juggle_executions add guarded_seq integer not null default 0;
  alter table juggle_executions add parked_epoch integer;
  alter table juggle_executions add wake_at real;
  alter table juggle_executions add memo text;
  create table juggle_signals (
    execution integer not null,
    nth integer not null,
    path text not null,
    value text not null,
    primary key (execution, nth)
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
  );`;

/** What release 0.2.0 added beside those. */
const DROP_UNUSED_ADDITIONS = `
  alter table juggle_executions drop format;
  alter table juggle_executions drop admitted;
  alter table juggle_executions drop held;
  drop table juggle_additions;`;

/**
 * Each write of an earlier release changes one of three tables. Those get new names here, and the old names become
 * views. So users' queries go on, and an older process that is still connected can store nothing.
 */
const TO_VERSION_2 = `
  insert into juggle_migrations values (2);

  create table juggle_numbers (name text primary key, value integer not null);
  insert into juggle_numbers select 'position', seq from sqlite_sequence where name = 'juggle_executions';
  insert into juggle_numbers select 'revision', seq from sqlite_sequence where name = 'juggle_schedules';
  insert into juggle_numbers select 'sealed', instr(record, '{"v":"sealed"') = 1 from juggle_records
    where execution = (select max(position) from juggle_executions) and seq = 0;

  alter table juggle_executions add created_at real not null default 0;
  alter table juggle_executions add labels text;
  alter table juggle_executions add supersede_key text;
  alter table juggle_executions add size integer not null default 0;
  alter table juggle_executions add started integer not null default 0;
  alter table juggle_executions add lapsed integer not null default 0;
  alter table juggle_executions add declined_by text;
  alter table juggle_executions add backlog text;
  update juggle_executions set
    created_at = iif(json_valid(detail), coalesce(cast(detail ->> 'createdAt' as real), 0), 0),
    started = epoch > 0 or status <> 'pending';
  update juggle_executions set
    size = (select total(length(record)) from juggle_records where execution = position)
      + (select total(length(value)) from juggle_signals where execution = position)
    where status in ('pending', 'running', 'compensating', 'stuck');
  -- Where 0.1.0 ran beside 0.2.0, it knew neither parking nor that a discard lets the next of a partition run.
  update juggle_executions set wake_at = null
    where wake_at is not null and status not in ('pending', 'running', 'compensating');
  update juggle_executions set waiting = 0 where waiting and position in (
    select min(position) from juggle_executions
    where partition is not null and status in ('pending', 'running', 'compensating', 'stuck') group by partition
  );
  alter table juggle_limits add paused integer not null default 0;

  alter table juggle_executions rename to juggle_stored_executions;
  alter table juggle_limits rename to juggle_stored_limits;
  alter table juggle_schedules rename to juggle_stored_schedules;
  create view juggle_executions as select * from juggle_stored_executions;
  create view juggle_limits as select * from juggle_stored_limits;
  create view juggle_schedules as select * from juggle_stored_schedules;

  create table juggle_rates (name text primary key, revision integer not null, state text);
  create table juggle_subscriptions (name text primary key, saga text);
  create table juggle_endings (
    id integer primary key,
    subscription text not null,
    receive_count integer not null,
    hidden_until real,
    execution_id text not null,
    saga text not null,
    owner text,
    labels text,
    status text not null,
    reason text,
    finished_at real not null
  );

  -- The rest serves the filters.
  create table juggle_labels (name text, value text, position integer, primary key (name, value, position)) without rowid;
  create trigger juggle_add_labels after insert on juggle_stored_executions when new.labels is not null begin
    insert into juggle_labels select key, value, new.position from json_each(new.labels);
  end;
  create trigger juggle_remove_labels after delete on juggle_stored_executions when old.labels is not null begin
    delete from juggle_labels where (name, value, position) in (select key, value, old.position from json_each(old.labels));
  end;
  create index juggle_executions_by_creation on juggle_stored_executions (created_at);
  create index juggle_executions_by_version on juggle_stored_executions (version);
  create index juggle_executions_by_saga on juggle_stored_executions (saga, status, waiting_for_signal);
  create index juggle_executions_by_owner on juggle_stored_executions (owner, status, waiting_for_signal)
    where owner is not null;
  create index juggle_executions_by_owner_saga on juggle_stored_executions (owner, saga, status, waiting_for_signal)
    where owner is not null;
  create index juggle_executions_by_partition on juggle_stored_executions (partition, status, waiting_for_signal)
    where partition is not null;`;

/** Whether the schema needs no migration. It throws if a later release has migrated it. */
export function isUpToDate(db: Connection): boolean {
  const found = versionOf(db);
  if (found > SCHEMA_VERSION) throw new SchemaVersionError(found, SCHEMA_VERSION);
  return found === SCHEMA_VERSION;
}

/** Throws unless the schema is this release's. */
export function checkVersion(db: Connection): void {
  const found = versionOf(db);
  if (found !== SCHEMA_VERSION) throw new SchemaVersionError(found, SCHEMA_VERSION);
}

/** Brings the schema to the newest version, in one transaction. */
export function migrate(db: Connection): void {
  transaction(db, 'immediate', () => {
    // Another process may have been quicker.
    if (isUpToDate(db)) return;
    if (versionOf(db) === 0) db.exec(FIRST_TABLES);
    for (const index of OLD_INDEXES) db.exec(`drop index if exists juggle_${index}`);
    db.exec(hasTable(db, 'juggle_additions') ? DROP_UNUSED_ADDITIONS : ADDITIONS);
    db.exec(TO_VERSION_2);
    createIndexes(db);
  });
}

const OLD_INDEXES = `claimable taken_over partitions finished by_status by_saga by_owner by_owner_saga ready sleeping
  admitted admitted_ready held by_partition awaiting awaiting_by_saga awaiting_by_owner schedules_coming
  schedules_by_owner`.split(/\s+/);

/** Makes the indexes that the store's rules read. */
function createIndexes(db: Connection): void {
  for (const table of TABLE_NAMES) {
    const { name, indexes }: Layout = LAYOUTS[table];
    for (const [index, { by }] of Object.entries<{ by: string[] }>(INDEXES[table])) {
      if (!indexes[index]) continue;
      const where = indexes[index] === 'true' ? '' : `where ${indexes[index]}`;
      db.exec(`create index ${indexNameOf(table, index)} on ${name} (${toOrder(by)}) ${where}`);
    }
  }
}

function versionOf(db: Connection): number {
  return hasTable(db, 'juggle_migrations') ? db.number('select max(version) from juggle_migrations') : 0;
}

function hasTable(db: Connection, name: string): boolean {
  return db.number('select count(*) from sqlite_master where name = ?', name) > 0;
}
