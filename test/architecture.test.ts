import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { describe, expect, it } from 'vitest';

/** In each tree, a folder may import only those before it. Files at the top of a tree may import any. */
const LAYERS = {
  'operators/saga': ['events', 'state', 'definition', 'decisions', 'interpreter', 'memory'],
  'src/engine': ['encoding', 'store', 'contract', 'log', 'context', 'calls', 'worker'],
};

const sourcesIn = (tree: string) =>
  readdirSync(tree, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => `${tree}/${file.replaceAll('\\', '/')}`);

const importsOf = (file: string) =>
  Array.from(readFileSync(file, 'utf8').matchAll(/from '(\.[^']+)'/g), ([, path]) =>
    posix.join(posix.dirname(file), path),
  );

describe.each(Object.entries(LAYERS))('%s', (tree, layers) => {
  const folderOf = (file: string) => /^([^/]+)\//.exec(file.slice(tree.length + 1))?.[1];
  const rankOf = (file: string) => (folderOf(file) ? layers.indexOf(folderOf(file)!) : layers.length);

  it('has exactly the folders that have a place in the order', () => {
    expect(new Set(sourcesIn(tree).flatMap((file) => folderOf(file) ?? []))).toEqual(new Set(layers));
  });

  it('imports one way', () => {
    const upward = sourcesIn(tree).flatMap((file) =>
      importsOf(file)
        .filter((imported) => imported.startsWith(`${tree}/`) && rankOf(imported) > rankOf(file))
        .map((imported) => `${file} imports ${imported}`),
    );
    expect(upward).toEqual([]);
  });
});
