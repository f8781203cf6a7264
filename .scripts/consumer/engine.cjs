// An app's engine, for the command's `--engine`.
const Database = require('libsql');
const { defineSaga } = require('rxjs-juggle');
const { aesGcm, createEngine } = require('rxjs-juggle/engine');
const { sqliteStore } = require('rxjs-juggle/sqlite');

exports.engine = createEngine({
  sagas: [defineSaga('approve').waitFor('approval')],
  store: sqliteStore(new Database('jobs.db')),
  codec: aesGcm({ keys: [{ id: 'first', key: new Uint8Array(32).fill(1) }] }),
});
