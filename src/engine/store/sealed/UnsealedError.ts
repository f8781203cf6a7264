import { brand } from '../../../../operators/support/brand.js';

/** An engine with no codec would have stored a value in the clear, among values that are encrypted. */
export class UnsealedError extends Error {
  static {
    brand(this, 'UnsealedError');
  }

  override readonly name = 'UnsealedError';

  constructor() {
    super(
      'This store holds encrypted values, and takes none in the clear. Give createEngine the codec of the other ' +
        'processes, or set encrypt: false to stop encrypting.',
    );
  }
}
