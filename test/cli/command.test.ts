import { expect, it } from 'vitest';
import { parseCommand } from '../../src/cli/command.js';

const parse = (line: string) => parseCommand(line.split(' ').filter(Boolean));

it('reads a store and its options, in any order', () => {
  expect(parse('ui jobs.db')).toEqual({ store: { file: 'jobs.db' }, port: 7380 });
  expect(parse('ui --port=0 postgres://db/app --schema Jobs --engine e.js')).toEqual({
    store: { url: 'postgres://db/app', schema: 'Jobs' },
    port: 0,
    engine: 'e.js',
  });
});

it.each(['--help', '-h', 'ui --help', 'ui jobs.db -h'])('asks for help with %s', (line) => {
  expect(parse(line)).toBe('help');
});

it.each([
  ['', 'The only command is "ui"'],
  ['postgres://ann:hunter2@db/app', 'The only command is "ui"'],
  ['ui', 'Name one store'],
  ['ui jobs.db postgres://ann:hunter2@db/app', 'Name one store'],
  ['ui mysql://ann:hunter2@db/app', 'A URL must begin with postgresql://'],
  ['ui jobs.db --schema jobs', '--schema is only for PostgreSQL'],
  ['ui jobs.db --port 65536', '--port must be a number'],
  ['ui jobs.db --port 80.5', '--port must be a number'],
  ['ui jobs.db --port', "'--port <value>' argument missing"],
  ['ui jobs.db --prot 1', "Unknown option '--prot'"],
])('refuses "%s" in one line, with no password', (line, cause) => {
  expect(() => parse(line)).toThrow(cause);
  expect(() => parse(line)).toThrow(/^(?!.*hunter2).*\. See rxjs-juggle --help\.$/);
});
