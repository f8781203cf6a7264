import { brand } from '../../../operators/support/brand.js';

/**
 * The database has a schema that this release cannot use: a later release has migrated it, or it needs a migration that
 * the store was told not to run. The store reads and writes nothing in it.
 */
export class SchemaVersionError extends Error {
  static {
    brand(this, 'SchemaVersionError');
  }

  override readonly name = 'SchemaVersionError';

  constructor(
    /** The version that the database has, or 0 if it holds no store. */
    readonly found: number,
    /** The newest version that this release knows. */
    readonly supported: number,
  ) {
    super(describe(found, supported));
  }
}

function describe(found: number, supported: number): string {
  if (found === 0) return 'The database holds no store of rxjs-juggle. Check its name, or start an engine on it first.';
  if (found < supported) {
    return (
      `The store's schema has version ${found}, but this release of rxjs-juggle needs version ${supported}. ` +
      'Start an engine of this release on it first, which migrates it.'
    );
  }
  return (
    `The store's schema has version ${found}, but this release of rxjs-juggle knows versions up to ${supported}. ` +
    'Upgrade rxjs-juggle to the release that migrated the database, or a later one.'
  );
}
