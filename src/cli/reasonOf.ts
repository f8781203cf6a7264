import { isError } from '../../operators/support/check.js';

/** What went wrong, in one line. */
export function reasonOf(error: unknown): string {
  // Node tries each address of a host, and gathers the failures in an error with no message.
  if (error instanceof AggregateError && error.message === '') return reasonOf(error.errors[0]);
  return (isError(error) ? error.message : String(error)).trim().replace(/\s*\n\s*/g, ' ');
}
