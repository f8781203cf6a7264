// A process that shares a SQLite file with others: it submits executions, and completes whichever it can claim.
import { once } from 'node:events';
import Database from 'libsql';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { append, claim, read, submit } from '../../src/testing/store/calls.js';
import { definition, numbered, summary } from '../../src/testing/store/fixtures.js';

const [file = '', worker = ''] = process.argv.slice(2);
const store = sqliteStore(new Database(file));
process.send?.('ready');
await once(process, 'message');

for (const next of numbered(worker, 40)) {
  await submit(store, [next], { saga: 'drain' });
  for (const { id, epoch, seq } of await claim(store, { worker, sagas: [definition('drain')] })) {
    await append(store, id, epoch, seq, { summary: summary('completed') });
    await read(store, id);
  }
}
process.disconnect();
