import { brand } from '../support/brand.js';

/** Work was waiting when its limiter was cleared. It was never subscribed. */
export class LimiterClearedError extends Error {
  static {
    brand(this, 'LimiterClearedError');
  }

  override readonly name = 'LimiterClearedError';

  constructor() {
    super('The limiter was cleared while this work was waiting');
  }
}

/** Work was refused, because its limiter's breaker is open. It was never subscribed. */
export class CircuitOpenError extends Error {
  static {
    brand(this, 'CircuitOpenError');
  }

  override readonly name = 'CircuitOpenError';

  /** @param cause The failure that opened the breaker. */
  constructor(cause?: unknown) {
    super('The circuit breaker is open', { cause });
  }
}
