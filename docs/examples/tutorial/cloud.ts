import { setTimeout } from 'node:timers/promises';

export async function create(name: string, signal: AbortSignal): Promise<string> {
  console.log(`creating ${name}`);
  await setTimeout(2_000, undefined, { signal });
  if (name === 'globex-site') throw new Error(`${name} is taken`);
  return `${name}.example.com`;
}

export function remove(name: string): void {
  console.log(`removing ${name}`);
}
