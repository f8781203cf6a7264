import { groupCommit } from '../../engine/store/sql/groupCommit.js';
import { beside, type Queryable, withoutQueueing } from './pool.js';
import { TYPE_PARSERS } from './typeParsers.js';

export type { PostgresPool } from './pool.js';

/** One schema, reached through a pool. */
export interface Database {
  /** The schema's name as a quoted identifier. */
  readonly schema: string;
  /**
   * Every operation is a single call of this, so that it commits without a further word from this process. A worker
   * that freezes thus leaves no transaction open for the others to wait on.
   */
  readonly query: <Row>(text: string, ...values: unknown[]) => Promise<Row[]>;
}

/** After this many ms without an answer a query fails, and is ended on the server too. */
export const QUERY_DEADLINE = 30_000;

/**
 * Heads each of the store's SQL functions. A function keeps its plans, and those made while the tables were small
 * must still hold once they are large; so nothing but an index scan is allowed.
 */
export const FUNCTION_SETTINGS = `language plpgsql
  set search_path from current
  set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_bitmapscan = off set jit = off`;

/** The server's clock in epoch milliseconds, as SQL. */
export const NOW = `date_part('epoch', clock_timestamp()) * 1000`;

/**
 * A server that waits for a lock does not notice that its client has gone. A commit that waits for a standby is spared:
 * ending it would make it visible, and its repeat would be acknowledged, though no standby has it.
 */
const END_QUERIES = `select pg_terminate_backend(pid) from pg_stat_activity
  where state = 'active' and query ^@ any($1) and wait_event is distinct from 'SyncRep'`;

/** How {@link openDatabase} runs its queries. */
export interface DatabaseConfig {
  /** Default: {@link QUERY_DEADLINE}. */
  readonly deadline?: number;
  /** Whether a lease runs out while they wait, so that they must not queue behind the user's own. */
  readonly urgent?: boolean;
}

export function openDatabase(pool: Queryable, schema: string, config: DatabaseConfig = {}): Database {
  const { deadline = QUERY_DEADLINE, urgent = false } = config;
  const route = urgent ? withoutQueueing(pool) : pool;
  // Queries that are given up together share one connection.
  const endQuery = groupCommit({
    commit: (tags: readonly string[]) =>
      beside(pool)
        .query({ text: END_QUERIES, values: [tags], query_timeout: deadline })
        .then(() => tags),
    blamesOneWrite: () => false,
  });

  async function query<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    // Behind a pooler a connection does not know its session, so a query is found again by its text.
    const tag = `/* juggle ${crypto.randomUUID()} */ `;
    // With `values`, even none, `pg.native` takes only a single statement.
    const request = { text: tag + text, ...(values.length > 0 && { values }), types: TYPE_PARSERS };
    try {
      return (await route.query({ ...request, query_timeout: deadline })).rows as Row[];
    } catch (error) {
      if (isTimeout(error)) endQuery(tag).catch(() => {});
      throw error;
    }
  }

  return { schema: quoteIdentifier(schema), query };
}

/** The driver gives this error no code. */
function isTimeout(error: unknown): boolean {
  return String(error).includes('Query read timeout');
}

export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

const SQLSTATE_CLASS = { dataException: '22', integrityViolation: '23', limitExceeded: '54' };

/** Whether the server refused a value, as opposed to being out of reach or out of order. */
function isDataError(error: unknown): boolean {
  const code = String((error as { code?: unknown } | undefined)?.code);
  return Object.values(SQLSTATE_CLASS).includes(code.slice(0, 2));
}

/** How creates and appends are joined. A group that hangs, on a lock or a dead connection, soon stops holding up others. */
export const GROUP_SETTINGS = { blamesOneWrite: isDataError, patience: 200 };
