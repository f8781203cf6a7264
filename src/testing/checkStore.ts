import { aDuration, aFunction, check, checkOptions, finite, optional } from '../../operators/support/check.js';
import type { Store } from '../engine/store/Store.js';
import { checkRules } from './checkRules.js';
import { STORE_RULES } from './store/rules.js';

/** The options of {@link checkStore}. */
export interface CheckStoreConfig {
  /** How many ms one rule may take. Default: 20,000. */
  readonly timeout?: number;
}

/**
 * Checks that a store keeps the contract that the engine relies on. It works in any test runner:
 * `it('is a store', () => checkStore(() => myStore()))`.
 *
 * @param open Gives a new, empty store whose leases run on real time. It is called once for each rule.
 * @returns A promise that rejects with an `AggregateError`, whose message names each rule that was broken.
 */
export async function checkStore(open: () => Store | PromiseLike<Store>, config: CheckStoreConfig = {}): Promise<void> {
  check('checkStore', 'open', open, aFunction);
  checkOptions('checkStore', config, { timeout: optional(finite(aDuration)) });
  await checkRules('store', STORE_RULES, open, config.timeout ?? 20_000);
}
