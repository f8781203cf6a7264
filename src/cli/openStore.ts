import { statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { join, resolve } from 'node:path';
import { SchemaVersionError } from '../engine/store/SchemaVersionError.js';
import type { Store } from '../engine/store/Store.js';
import { type PostgresPool, postgresStore } from '../postgres/index.js';
import { type SqliteDatabase, sqliteStore } from '../sqlite/index.js';
import type { UiCommand } from './command.js';
import { reasonOf } from './reasonOf.js';

export interface OpenStore {
  readonly store: Store;
  /** What to call it in an error. */
  readonly name: string;
  readonly close: () => unknown;
}

type Pool = new (config: object) => PostgresPool & { end(): Promise<void> };
type Database = new (file: string) => SqliteDatabase & { close(): void };

const CONNECT_TIMEOUT = 10_000;

/** Opens a store that exists and is up to date, with a driver of the project in `folder`. */
export async function openStore(location: UiCommand['store'], folder: string): Promise<OpenStore> {
  const opened =
    'url' in location ? openPostgres(location.url, location.schema, folder) : openSqlite(location.file, folder);
  try {
    await opened.store.list({}, { limit: 1 });
    return opened;
  } catch (cause) {
    await opened.close();
    const remedy = cause instanceof SchemaVersionError ? '' : `. Check the ${'url' in location ? 'URL' : 'path'}.`;
    throw new Error(`Cannot open ${opened.name}: ${reasonOf(cause)}${remedy}`, { cause });
  }
}

function openPostgres(url: string, schema: string | undefined = 'juggle', folder: string): OpenStore {
  const driver = load<{ Pool: Pool }>('pg', folder);
  if (!driver) throw new Error(`The project in ${folder} has no PostgreSQL driver. Run: npm install pg`);
  const pool = new driver.Pool({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT });
  // Whether commits wait for the disk was decided by those who run the store.
  const store = postgresStore(pool, { schema, migrate: false, allowAsynchronousCommit: true });
  return { store, name: `the schema "${schema}" of the PostgreSQL database`, close: () => pool.end() };
}

function openSqlite(file: string, folder: string): OpenStore {
  const path = resolve(folder, file);
  // Every driver would create it.
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`There is no file ${path}. Name the SQLite file that your engine uses.`);
  }
  const Driver =
    load<Database>('better-sqlite3', folder) ??
    load<Database>('libsql', folder) ??
    (isBuiltin('node:sqlite') ? load<{ DatabaseSync: Database }>('node:sqlite', folder)?.DatabaseSync : undefined);
  if (!Driver) throw new Error(`The project in ${folder} has no SQLite driver. Run: npm install libsql`);
  const database = new Driver(path);
  return { store: sqliteStore(database, { migrate: false }), name: path, close: () => database.close() };
}

/** Loads a package as the project in `folder` would, if it has it. */
function load<T>(name: string, folder: string): T | undefined {
  try {
    return createRequire(join(folder, 'package.json'))(name) as T;
  } catch (error) {
    if ((error as { code?: string }).code === 'MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}
