import { isEqual } from '../../../operators/support/isEqual.js';
import { decodeValue, type Encoded } from './valueEncoding.js';

/** Whether two encoded values are equal, by the rule that `runSaga` has for signals. */
export function isSameValue(one: Encoded, other: Encoded): boolean {
  return isEqual(decodeValue(one), decodeValue(other));
}
