#!/usr/bin/env node
import { HELP, parseCommand } from './command.js';
import { reasonOf } from './reasonOf.js';
import { startUi } from './startUi.js';

async function main(): Promise<void> {
  const command = parseCommand(process.argv.slice(2));
  console.log(command === 'help' ? HELP : (await startUi(command, process.cwd())).url);
}

main().catch((error: unknown) => {
  // The user's module may have left a connection or a timer open.
  process.stderr.write(`rxjs-juggle: ${reasonOf(error)}\n`, () => process.exit(1));
});
