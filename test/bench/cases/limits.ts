// Legal input at its limits, each load in a process with a heap of 512 MB.
import { once } from 'node:events';
import { fork } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '../../support/postgres.js';
import { report } from '../harness.js';

const LOADS = [
  ['bytes', '64 inputs of 1 MB of bytes', 'SQLite'],
  ['rows', '64 inputs of 25,000 rows', 'PostgreSQL'],
  ['tiny', '100,000 tiny submits', 'PostgreSQL'],
  ['signals', '300 signals of 1 MB for one execution', 'SQLite'],
] as const;

const folder = mkdtempSync(join(tmpdir(), 'juggle-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const server = await startPostgres();

for (const [load, title, store] of LOADS) {
  console.log(`\n${title}, on ${store}`);
  const place = store === 'SQLite' ? join(folder, `${load}.db`) : server.url;
  const child = fork(new URL('limits.load.mjs', import.meta.url), [load, store, place], {
    execArgv: ['--max-old-space-size=512'],
  });
  child.on('message', ({ phase, ms, heap, stall }: any) => {
    report(`${phase}: time`, ms, 'ms');
    report(`${phase}: peak heap`, heap / 2 ** 20, 'MB', { atMost: 512 });
    report(`${phase}: longest stall`, stall, 'ms', { atMost: 1_000 });
  });
  const [code] = await once(child, 'close');
  if (code !== 0) process.exitCode = 1;
}
await server.stop();
