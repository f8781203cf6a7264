import { isUtf8 } from 'node:buffer';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

export interface Entry {
  /** From the root of the walk. */
  path: string;
  /** Not so for links, pipes, sockets and devices. */
  isFile?: boolean;
  /** Why it cannot be archived. */
  error?: unknown;
}

/** Yields what is under `root`, and reads a folder only on reaching it. Links are not followed. */
export async function* walk(root: string, stop: AbortSignal, folder = '.'): AsyncGenerator<Entry> {
  try {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true, encoding: 'buffer' })) {
      if (stop.aborted) return;
      const path = join(folder, entry.name.toString());
      if (!isUtf8(entry.name)) yield { path, error: new Error('its name is not valid UTF-8') };
      else if (entry.isDirectory()) yield* walk(root, stop, path);
      else yield { path, isFile: entry.isFile() };
    }
  } catch (error) {
    yield { path: folder, error }; // A throw would end the walk, and lose the folders after this one.
  }
}
