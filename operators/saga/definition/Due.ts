import { aFunction, isSpan, rule, type Rule } from '../../support/check.js';
import type { WhenContext } from './Step.js';

/**
 * A time, as RxJS's `timer` takes it: milliseconds from now, or a moment. It is worked out when its node starts, and
 * no crash or deploy moves it afterwards.
 */
export type Due<I = unknown, O = object> = number | Date | ((context: WhenContext<I, O>) => number | Date);

/** Whether `value` is a `Date`, of this realm or another. */
export function isDate(value: unknown): value is Date {
  return Object.prototype.toString.call(value) === '[object Date]';
}

/** `NaN` passes, and fails its node at the start, as it does when a function gives it. */
export const aDue: Rule = rule(
  'milliseconds, a Date or a function',
  (it) => isSpan(it) || isDate(it) || aFunction.accepts(it),
);
