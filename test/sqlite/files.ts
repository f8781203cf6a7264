import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** Gives a maker of paths for new databases, which are deleted after the tests of this file. */
export function useFiles() {
  const folder = mkdtempSync(join(tmpdir(), 'juggle-sqlite-'));
  let files = 0;
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return () => join(folder, `${files++}.db`);
}
