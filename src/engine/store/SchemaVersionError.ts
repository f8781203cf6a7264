import { brand } from '../../../operators/support/brand.js';

/** The database was migrated by a later release of this package. The store reads and writes nothing in it. */
export class SchemaVersionError extends Error {
  static {
    brand(this, 'SchemaVersionError');
  }

  override readonly name = 'SchemaVersionError';

  constructor(
    /** The version that the database has. */
    readonly found: number,
    /** The newest version that this release knows. */
    readonly supported: number,
  ) {
    super(
      `The store's schema has version ${found}, but this release of rxjs-juggle knows versions up to ${supported}. ` +
        'Upgrade rxjs-juggle to the release that migrated the database, or a later one.',
    );
  }
}
