import { brand } from '../../support/brand.js';
import { isError } from '../../support/check.js';
import { CancelledError } from './CancelledError.js';
import type { StuckReason } from './Execution.js';
import type { SagaEvent } from './SagaEvent.js';

/** An execution ended without completing. */
export class SagaError extends Error {
  static {
    brand(this, 'SagaError');
  }

  override readonly name = 'SagaError';
  readonly saga: string;
  readonly executionId: string;
  /** After `failed` and `cancelled` everything is undone; after `stuck` it is not. */
  readonly status: 'failed' | 'cancelled' | 'stuck';
  /** Why it is `stuck`. */
  readonly reason: StuckReason | undefined;
  /** The step's error, a `CancelledError`, or when `stuck` an `AggregateError`. */
  declare readonly cause: unknown;

  constructor(ending: Extract<SagaEvent, { type: 'failed' | 'cancelled' | 'stuck' }>) {
    const { type, saga, executionId } = ending;
    const cause = ending.type === 'cancelled' ? new CancelledError() : ending.error;
    const detail = isError(cause) && type !== 'cancelled' ? `: ${cause.message}` : '';
    super(`Execution ${executionId} of saga "${saga}" ended ${type}${detail}`, { cause });
    this.saga = saga;
    this.executionId = executionId;
    this.status = type;
    this.reason = ending.type === 'stuck' ? ending.reason : undefined;
  }
}
