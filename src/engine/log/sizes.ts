/** The most characters that an execution's records and signals may have. */
export const MAX_SIZE = 64 * 2 ** 20;

/** An execution that is full can still roll back. Only the retries of its compensations stop, and only here. */
export const MAX_SIZE_IN_ROLLBACK = MAX_SIZE + 16 * 2 ** 20;

/** An answer about many executions leaves out a log that is longer than this. It is read alone, and kept once folded. */
export const LONG_LOG = 65_536;
