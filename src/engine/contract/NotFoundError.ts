import { brand } from '../../../operators/support/brand.js';

/** No execution has this id. It may have been pruned. */
export class NotFoundError extends Error {
  static {
    brand(this, 'NotFoundError');
  }

  override readonly name = 'NotFoundError';

  constructor(id: string) {
    super(`There is no execution ${id}`);
  }
}
