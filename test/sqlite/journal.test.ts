import { statSync } from 'node:fs';
import Database from 'libsql';
import { type SqliteDatabase, sqliteStore } from 'rxjs-juggle/sqlite';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { listIds, submit } from '../../src/testing/store/calls.js';
import { numbered } from '../../src/testing/store/fixtures.js';
import { useFiles } from './files.js';

const newFile = useFiles();
afterEach(() => vi.useRealTimers());

/** A driver that claims to have this version of SQLite, and tells `seen` of each statement just before it runs. */
function driver(db: Database.Database, version: string, seen = (_sql: string) => {}): SqliteDatabase {
  return {
    exec: (sql) => (seen(sql), db.exec(sql)),
    prepare(sql) {
      const statement = db.prepare(sql.replace('sqlite_version()', `'${version}'`));
      return {
        run: (...values) => (seen(sql), statement.run(...values)),
        all: (...values) => (seen(sql), statement.all(...values)),
      };
    },
  };
}

const settingsOf = (db: Database.Database) =>
  Object.assign({}, ...['journal_mode', 'synchronous', 'fullfsync'].flatMap((name) => db.pragma(name) as object[]));

describe("sqliteStore's journal", () => {
  it.each([
    ...['3.44.5', '3.45.1', '3.49.9', '3.50.6', '3.51.2'].map((version) => ['truncate', version]),
    ...['3.44.6', '3.50.7', '3.51.3', '3.53.0', '3.100.0'].map((version) => ['wal', version]),
  ])('is in the mode %s on SQLite %s, and flushes each commit', async (journal_mode, version) => {
    const db = new Database(newFile());
    db.exec(`pragma synchronous = off; pragma journal_mode = ${journal_mode === 'wal' ? 'delete' : 'wal'}`);
    await submit(sqliteStore(driver(db, version)), ['a']);
    expect(settingsOf(db)).toEqual({ journal_mode, synchronous: 2, fullfsync: 1 });
  });

  describe('on an affected version, while another connection keeps the file in WAL mode', () => {
    function pinned(seen?: (sql: string) => void) {
      vi.useFakeTimers({ toFake: ['performance'] });
      const file = newFile();
      const [db, other] = [new Database(file), new Database(file)];
      other.exec('pragma journal_mode = wal; create table orders (id)');
      return { file, db, other, store: sqliteStore(driver(db, '3.45.1', seen)) };
    }

    it('lets nobody commit during a checkpoint, and still keeps the WAL from growing', async () => {
      const commits: string[] = [];
      const { file, db, other, store } = pinned((sql) => {
        if (!sql.includes('wal_checkpoint')) return;
        try {
          other.exec(`insert into orders values ('beside')`);
          commits.push('stored');
        } catch (error) {
          commits.push((error as Error).message);
        }
      });
      for (const id of numbered('first', 20)) await submit(store, [id]);
      const size = statSync(`${file}-wal`).size;
      for (const round of ['a', 'b', 'c']) {
        vi.advanceTimersByTime(1_000);
        for (const id of numbered(round, 10)) await submit(store, [id]);
      }

      expect(commits).toEqual(Array(3).fill('database is locked'));
      expect(db.pragma('wal_autocheckpoint')).toEqual([{ wal_autocheckpoint: 0 }]);
      expect(statSync(`${file}-wal`).size).toBe(size);
      expect(await listIds(store)).toHaveLength(50);
    });

    it('leaves WAL mode once it can', async () => {
      const { db, other, store } = pinned();
      await submit(store, ['a']);
      expect(settingsOf(db)).toMatchObject({ journal_mode: 'wal' });
      other.close();
      vi.advanceTimersByTime(1_000);
      await submit(store, ['b']);
      expect(settingsOf(db)).toMatchObject({ journal_mode: 'truncate' });
    });
  });
});
