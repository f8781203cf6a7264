import { type Connection, fileOf, isBusy, transaction } from './database.js';

/*
 * SQLite had the WAL-reset bug until 3.51.3: https://sqlite.org/wal.html#walresetbug. A checkpoint that starts just as
 * another connection commits can later corrupt the file. So on such a version the store uses a rollback journal.
 *
 * A file cannot leave WAL mode while another connection has it open. Until it can, the store makes each of its
 * checkpoints while it holds the write lock, so that no commit runs beside one.
 */

/** The first patch with the fix, in the lines of SQLite 3 that got one. Later lines have it from the start. */
const FIXED_FROM: Readonly<Record<number, number>> = { 44: 6, 50: 7, 51: 3 };
const LAST_AFFECTED_LINE = 51;

/** The least time between two checkpoints, in ms. */
const CHECKPOINT_PERIOD = 1_000;

function hasWalResetBug(version: string): boolean {
  const [major = 0, line = 0, patch = 0] = version.split('.').map(Number);
  return major === 3 && line <= LAST_AFFECTED_LINE && patch < (FIXED_FROM[line] ?? Infinity);
}

/** Makes commits durable, in the quickest way that is safe. It gives the upkeep to run before each write. */
export function setUpJournal(db: Connection): () => void {
  // Some drivers default to `normal`, where a power cut can take back a commit.
  db.exec('pragma synchronous = full');
  // On macOS a plain fsync leaves a commit in the drive's cache. Other systems ignore this.
  db.exec('pragma fullfsync = on');

  const [sqlite] = db.all<{ version: string }>('select sqlite_version() as version');
  if (!hasWalResetBug(String(sqlite?.version))) {
    db.exec('pragma journal_mode = wal');
    return () => {};
  }

  db.exec('pragma wal_autocheckpoint = 0');
  tryToLeaveWal(db);
  let keptAt = performance.now();
  // It goes on after the file has left WAL mode, since any other connection may put it back.
  return () => {
    if (performance.now() - keptAt < CHECKPOINT_PERIOD) return;
    if (!tryToLeaveWal(db)) checkpointUnderLock(db);
    keptAt = performance.now();
  };
}

function tryToLeaveWal(db: Connection): boolean {
  try {
    // With `delete`, a power cut just after a commit can bring the journal back, and so undo the commit.
    db.exec('pragma journal_mode = truncate');
    return true;
  } catch (error) {
    if (isBusy(error)) return false;
    throw error;
  }
}

/**
 * SQLite refuses a checkpoint inside a transaction, so the file is attached a second time for it. The mode `full` is no
 * way to get the lock: it goes on without it when a writer is in the way.
 */
function checkpointUnderLock(db: Connection): void {
  let isAttached = false;
  try {
    transaction(db, 'immediate', () => {
      db.run('attach ? as juggle_checkpoint', fileOf(db));
      isAttached = true;
      db.all('pragma juggle_checkpoint.wal_checkpoint(passive)');
    });
  } finally {
    if (isAttached) db.exec('detach juggle_checkpoint');
  }
}
