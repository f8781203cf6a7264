import { brand } from '../support/brand.js';

/** Work was refused, because `maxWaiting` others were already waiting. It never started. */
export class LimiterFullError extends Error {
  static {
    brand(this, 'LimiterFullError');
  }

  override readonly name = 'LimiterFullError';

  constructor(maxWaiting: number) {
    super(`The limiter is full: maxWaiting is ${maxWaiting}`);
  }
}
