import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { anchors, firstMismatch, parse, relativeLinks } from './markdown.js';

const pages = ['.', 'docs'].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);
const read = (path: string) => readFileSync(path, 'utf8');

describe.each(pages)('%s', (page) => {
  it('takes all its TypeScript from the examples, word for word', () => {
    const blocks = parse(read(page)).blocks.filter(({ language }) => ['ts', 'typescript'].includes(language));
    const faults = blocks.flatMap(({ code, line, lineBefore }) => {
      const example = /^<!-- from (docs\/examples\/\S+) -->$/.exec(lineBefore)?.[1];
      if (!example) return `${page}:${line} needs "<!-- from docs/examples/name.ts -->" before it`;
      if (!existsSync(example)) return `${page}:${line} names ${example}, which does not exist`;
      const mismatch = firstMismatch(code, read(example));
      return mismatch ? `${page}:${line} differs from ${example} in:${mismatch}` : [];
    });
    expect(faults).toEqual([]);
  });

  it('links only to files and headings that exist', () => {
    const broken = relativeLinks(parse(read(page)).prose).filter((link) => {
      const [path, anchor] = decodeURI(link).split('#');
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(target)) return true;
      return anchor !== undefined && target.endsWith('.md') && !anchors(parse(read(target)).prose).includes(anchor);
    });
    expect(broken).toEqual([]);
  });
});

it("lists every page in the README's table", () => {
  const table = read('README.md').split('## Manual')[1]!;
  expect(pages.filter((page) => page !== 'README.md' && !relativeLinks(table).includes(page))).toEqual([]);
});
