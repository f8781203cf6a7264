import { parseArgs } from 'node:util';
import { reasonOf } from './reasonOf.js';

const DEFAULT_PORT = 7380;

export const HELP: string = `Usage: rxjs-juggle ui <PostgreSQL URL or SQLite file> [options]

Serves the operations page of a store on 127.0.0.1, and prints its URL. The URL
holds a random token, and nothing is served without it. The command never
creates or migrates a store, and runs no worker. Stop it with Ctrl+C.

Options:
  --schema <name>    The store's PostgreSQL schema. Default: juggle
  --port <number>    0 picks a free port. Default: ${DEFAULT_PORT}
  --engine <module>  A file that exports your engine. Its sagas and codec let
                     the page send signals, rerun, and read encrypted values.
  -h, --help         Shows this text.

Run it in a project that has the driver: pg for PostgreSQL, and better-sqlite3
or libsql for SQLite. Node 22.13 and later need no SQLite driver.`;

/** What `rxjs-juggle ui` was asked to serve. */
export interface UiCommand {
  readonly store: { readonly url: string; readonly schema: string | undefined } | { readonly file: string };
  readonly port: number;
  readonly engine: string | undefined;
}

/** Reads the arguments. No error quotes one that may be a URL, since that may hold a password. */
export function parseCommand(args: string[]): UiCommand | 'help' {
  try {
    return read(args);
  } catch (cause) {
    throw new Error(`${reasonOf(cause).replace(/\.$/, '')}. See rxjs-juggle --help.`, { cause });
  }
}

function read(args: string[]): UiCommand | 'help' {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      schema: { type: 'string' },
      port: { type: 'string' },
      engine: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return 'help';

  const [name, location, ...rest] = positionals;
  const { schema, port = String(DEFAULT_PORT), engine } = values;
  if (name !== 'ui') throw new Error('The only command is "ui"');
  if (!location || rest.length > 0) throw new Error('Name one store: a PostgreSQL URL or a SQLite file');
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw new Error('--port must be a number from 0 to 65535');
  return { store: toStore(location, schema), port: Number(port), engine };
}

function toStore(location: string, schema: string | undefined): UiCommand['store'] {
  if (/^postgres(ql)?:\/\//.test(location)) return { url: location, schema };
  if (location.includes('://'))
    throw new Error('A URL must begin with postgresql://, and a SQLite file is named by its path');
  if (schema !== undefined) throw new Error('--schema is only for PostgreSQL');
  return { file: location };
}
