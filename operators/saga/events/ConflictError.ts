import { brand } from '../../support/brand.js';

/** The request is sound, but does not fit the execution as it stands. */
export class ConflictError extends Error {
  static {
    brand(this, 'ConflictError');
  }

  override readonly name = 'ConflictError';
}
