import { brand } from '../../support/brand.js';
import { show } from '../../support/check.js';

/** An id, path, cursor or other argument is malformed. */
export class InvalidArgumentError extends TypeError {
  static {
    brand(this, 'InvalidArgumentError');
  }

  override readonly name = 'InvalidArgumentError';
  /** Which one: `id`, `cursor`, `limit` and so on. */
  readonly argument: string;

  /** @param quotes Whether the message may quote `value`, if that is text. */
  constructor(argument: string, expected: string, value: unknown, quotes = true) {
    super(`${argument} must be ${expected}, but is ${show(value, quotes)}`);
    this.argument = argument;
  }
}
