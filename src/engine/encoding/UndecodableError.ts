import { brand } from '../../../operators/support/brand.js';

/** What is stored cannot be decoded by this engine. Nothing was lost, and an engine that has the key can go on. */
export class UndecodableError extends Error {
  static {
    brand(this, 'UndecodableError');
  }

  override readonly name = 'UndecodableError';
}
