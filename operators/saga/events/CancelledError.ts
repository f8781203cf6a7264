import { brand } from '../../support/brand.js';

/** An execution was cancelled, or a node was stopped because of a failure elsewhere. */
export class CancelledError extends Error {
  static {
    brand(this, 'CancelledError');
  }

  override readonly name = 'CancelledError';

  constructor(message = 'The execution was cancelled') {
    super(message);
  }
}
