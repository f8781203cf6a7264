/** The most characters that an execution's records and signals may have. What a rollback writes is never refused. */
export const MAX_SIZE = 64 * 2 ** 20;

/** Retries stop here. The room above {@link MAX_SIZE} is for those of the rollback that passing it causes. */
export const MAX_SIZE_WITH_RETRIES = MAX_SIZE + 16 * 2 ** 20;

/** An answer about many executions leaves out a log that is longer than this. It is read alone, and kept once folded. */
export const LONG_LOG = 65_536;
