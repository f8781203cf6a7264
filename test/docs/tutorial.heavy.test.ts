import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, it } from 'vitest';
import { parse } from './markdown.js';

const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
const folder = mkdtempSync(join(tmpdir(), 'tutorial-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs a program of the tutorial, and gives what a terminal would show. Presses Ctrl-C once it has printed `interruptAt`. */
async function run(file: string, args: string[] = [], interruptAt?: string) {
  const program = spawn(process.execPath, ['--import', tsx, resolve('docs/examples/tutorial', file), ...args], {
    cwd: folder,
    env: { ...process.env, TSX_TSCONFIG_PATH: resolve('tsconfig.json') },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let screen = `$ node --import tsx ${[file, ...args].join(' ')}\n`;
  program.stdout.on('data', (chunk) => {
    screen += chunk;
    if (interruptAt && screen.includes(interruptAt)) program.kill('SIGINT');
  });
  const [status, signal] = await once(program, 'close');
  if (signal === 'SIGINT') return `${screen}^C\n`;
  return status === 0 ? screen : `${screen}ended with ${status ?? signal}\n`;
}

describe.concurrent('the programs of docs/tutorial.md print what it shows', { timeout: 60_000 }, () => {
  const [pipeline, saga, durable] = parse(readFileSync('docs/tutorial.md', 'utf8'))
    .blocks.filter(({ language }) => language === 'console')
    .map(({ code }) => code);

  it('for the pipeline', async ({ expect }) => expect(await run('pipeline.ts')).toBe(pipeline));

  it('for the saga', async ({ expect }) => expect(await run('saga.ts')).toBe(saga));

  it('for the engine, interrupted and started again', async ({ expect }) => {
    const interrupted = await run('durable.ts', ['acme'], 'creating acme-site');
    expect(interrupted + (await run('durable.ts', ['acme']))).toBe(durable);
  });
});
