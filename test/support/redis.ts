import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from './postgres.js';
import { findProgram, type Program } from './programs.js';

/** The server on PATH, for `describeWith(redis, …)`. */
export const redis: Program = {
  name: 'Redis',
  path: findProgram('redis-server', 'valkey-server'),
  install: '`apt-get install redis-server` or `brew install redis`',
};

export interface RedisServer {
  readonly port: number;
  readonly url: string;
  /** Kills the server, and starts it again on the same port and files. */
  readonly restart: () => Promise<void>;
  /** Kills the server and deletes its files. */
  readonly stop: () => Promise<void>;
}

/** Starts a server in a temporary folder, on a free loopback port. It saves nothing unless `settings` say so. */
export async function startRedis(settings: Record<string, string | number> = {}): Promise<RedisServer> {
  const program = redis.path;
  if (program === undefined) throw new Error(`Redis is missing. To install it: ${redis.install}`);

  const dir = mkdtempSync(join(tmpdir(), 'juggle-redis-'));
  // In a cluster the server also listens 10,000 ports higher.
  let port = await freePort();
  while ('cluster-enabled' in settings && port > 55_000) port = await freePort();
  const flags = Object.entries({ bind: '127.0.0.1', port, dir, save: '', ...settings }).flatMap(([name, value]) => [
    `--${name}`,
    String(value),
  ]);

  let server: ChildProcess | undefined;
  const kill = async () => {
    if (server?.kill('SIGKILL')) await once(server, 'exit');
  };
  const abandon = () => {
    server?.kill('SIGKILL');
    rmSync(dir, { recursive: true, force: true });
  };
  process.once('exit', abandon);

  const restart = async () => {
    await kill();
    const child = (server = spawn(program, flags, { stdio: ['ignore', 'pipe', 'inherit'] }));
    let log = '';
    await new Promise<void>((resolve, reject) => {
      child.stdout.on('data', (chunk) => (log += chunk).includes('Ready to accept connections') && resolve());
      child.once('exit', () => reject(new Error(`Redis did not start:\n${log}`)));
    });
  };

  const stop = async () => {
    await kill();
    process.off('exit', abandon);
    abandon();
  };

  await restart();
  return { port, url: `redis://127.0.0.1:${port}`, restart, stop };
}
