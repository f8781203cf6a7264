export { postgresStore, type PostgresStoreConfig } from './postgresStore.js';
export type { PostgresPool } from './connection/pool.js';
export { type LeaderPool, whileLeader, type WhileLeaderConfig } from './whileLeader.js';
