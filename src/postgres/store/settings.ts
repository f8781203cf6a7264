import type { Database } from './database.js';

/** Refuses the settings of the pool and of the server under which the store would go wrong. */
export async function checkSettings(db: Database, allowAsynchronousCommit: boolean): Promise<void> {
  const [found = {}] = await db.query<Record<string, unknown>>(
    `select $1::float8 as fraction, false as flag, current_setting('synchronous_commit') as commit`,
    0.1,
  );
  // These two garble results, and a query cannot override them.
  if (Number(found.fraction) !== 0.1) throw new Error('postgresStore: the pool must not have binary: true');
  if (found.flag !== false) throw new Error('postgresStore: a pg.native pool must keep the type parser of boolean');

  if (found.commit === 'off' && !allowAsynchronousCommit) {
    throw new Error(
      'postgresStore: synchronous_commit is off, so a crash of the server would lose writes that were acknowledged. ' +
        "Turn it on for the store's role or pool, or pass allowAsynchronousCommit: true.",
    );
  }
}
