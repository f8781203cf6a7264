import { brand } from '../../../operators/support/brand.js';
import { encodeError } from '../encoding/storedError.js';

/** The store failed, or did not answer in time. A write may still have been stored, and is safe to repeat. */
export class StoreUnavailableError extends Error {
  static {
    brand(this, 'StoreUnavailableError');
  }

  override readonly name = 'StoreUnavailableError';

  constructor(cause: unknown) {
    const { message, code } = encodeError(cause);
    super(`The store is unavailable: ${message || code}`, { cause });
  }
}
