export type { SqliteDatabase, SqliteStatement } from './database.js';
export { sqliteStore, type SqliteStoreConfig } from './sqliteStore.js';
