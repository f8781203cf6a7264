import { brand } from '../../support/brand.js';

/** A wait, or a saga, did not end by its `deadline`. */
export class DeadlineError extends Error {
  static {
    brand(this, 'DeadlineError');
  }

  override readonly name = 'DeadlineError';

  constructor(message = 'The deadline has passed') {
    super(message);
  }
}
