import Database from 'libsql';
import { lastValueFrom } from 'rxjs';
import { createEngine } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';
import { signUp } from './signUp.js';

const customer = process.argv[2] ?? 'acme';

const store = sqliteStore(new Database('tutorial.db'));
const engine = createEngine({ sagas: [signUp], store, lease: 3_000 });
const worker = engine.work({ maxConcurrent: 10 }).subscribe();

const { id } = await engine.submit('signUp', customer, { id: customer });
const { status } = await lastValueFrom(engine.watch(id));
console.log(`${customer}: ${status}`);
worker.unsubscribe();
