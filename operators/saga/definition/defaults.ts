import { type AttemptConfig, type AttemptPolicy, toAttemptPolicy } from '../../attempt/config.js';
import { anObject, checkOptions, optional } from '../../support/check.js';

/** What each of a saga's steps and polls has, unless it says otherwise. A child saga has its own. */
export interface StepDefaults extends AttemptConfig {
  /** How each `compensate` is attempted. A step's own `compensateConfig` overrides it, option by option. */
  compensateConfig?: AttemptConfig;
}

/** A checked copy of `defaults`. */
export function checkDefaults(owner: string, defaults: StepDefaults): StepDefaults {
  checkOptions(owner, defaults, { compensateConfig: optional(anObject) });
  const { compensateConfig = {} } = defaults;
  toAttemptPolicy(owner, defaults);
  toAttemptPolicy(`${owner}, compensateConfig`, compensateConfig);
  return { ...defaults, compensateConfig: { ...compensateConfig } };
}

/** The policy of `config`, where `defaults` fill in what it leaves out. */
export function policyOf(owner: string, config: AttemptConfig, defaults: AttemptConfig = {}): AttemptPolicy {
  const { retry = defaults.retry, timeout = defaults.timeout, abortGrace = defaults.abortGrace } = config;
  return toAttemptPolicy(owner, { retry, timeout, abortGrace });
}
