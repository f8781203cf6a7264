// A process that is killed when its migration has done all but the last index, and much of that is in the file.
import Database from 'libsql';
import { sqliteStore } from 'rxjs-juggle/sqlite';

const db = new Database(process.argv[2]);
db.exec('pragma cache_size = 1');
const exec = (sql: string) =>
  sql.includes('index juggle_endings') ? process.kill(process.pid, 'SIGKILL') : db.exec(sql);
await sqliteStore({ exec, prepare: (sql) => db.prepare(sql) }).read([]);
