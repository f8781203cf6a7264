import type { Database } from './database.js';

const SETTINGS = `select json_build_object(
  'isolation', current_setting('transaction_isolation'),
  'encoding', current_setting('server_encoding'),
  'commit', current_setting('synchronous_commit')
)::text as answer`;

/** Refuses the settings of the server under which the store would go wrong. */
export async function checkSettings(db: Database, allowAsynchronousCommit: boolean): Promise<void> {
  const [{ isolation, encoding, commit } = {}] = await db.query<Record<string, string>>(SETTINGS);
  if (isolation !== 'read committed') {
    throw new Error(`postgresStore: the transaction isolation must be read committed, but is ${isolation}`);
  }
  // A write with a character that the encoding lacks would be retried for ever. SQL_ASCII takes any bytes.
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new Error(`postgresStore: the database's encoding must be UTF8, but is ${encoding}`);
  }
  if (commit === 'off' && !allowAsynchronousCommit) {
    throw new Error(
      'postgresStore: synchronous_commit is off, so a crash of the server would lose writes that were acknowledged. ' +
        "Turn it on for the store's role or pool, or pass allowAsynchronousCommit: true.",
    );
  }
}
