// Runs in an app that has installed the package and libsql.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { engine } from './engine.cjs';

assert.match(
  execFileSync('npx', ['--no', '--', 'rxjs-juggle', '--help'], { encoding: 'utf8' }),
  /^Usage: rxjs-juggle ui/,
);

await engine.submit('approve', 'the input', { id: 'first' });
const ui = spawn('node_modules/.bin/rxjs-juggle', ['ui', 'jobs.db', '--port', '0', '--engine', 'engine.cjs'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
try {
  const url = String(await Promise.race([once(ui.stdout, 'data'), once(ui, 'exit')])).trim();
  assert.equal((await (await fetch(`${url}executions/first`)).json()).input, 'the input');
  assert.equal((await fetch(new URL('/executions/first', url))).status, 403);
} finally {
  ui.kill();
}

const installed = 'node_modules/rxjs-juggle';
const links = readFileSync(`${installed}/README.md`, 'utf8').matchAll(/\]\((?!\w+:)([^)#]+)/g);
assert.deepEqual(
  Array.from(links, ([, path]) => path).filter((path) => !existsSync(`${installed}/${path}`)),
  [],
);
console.log("The command serves the page, and the README's links work");
