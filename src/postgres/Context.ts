import type { Database } from './connection/database.js';
import type { Notifier } from './hints/notify.js';

/** What the operations of one store share. */
export interface Context {
  readonly db: Database;
  /** The same database, for queries that must not queue in a full pool. */
  readonly urgentDb: Database;
  /** Passes on the hints of a write that has committed. */
  readonly hint: Notifier['send'];
  /** Passes on those of a user's transaction, once that is over. */
  readonly hintAfter: Notifier['sendAfter'];
}
