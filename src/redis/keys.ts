import { type Rule, textRule } from '../../operators/support/check.js';

/** The keys of one group. Redis Cluster keeps them all in the stream's slot, as a script needs. */
export interface Keys {
  readonly stream: string;
  /** A sorted set: when each pending entry may be delivered again. Redis itself knows only how long one was idle. */
  readonly due: string;
  /** A hash: the receipt of each pending entry's latest delivery. */
  readonly receipts: string;
  /** A stream of one entry, which is replaced to wake blocked consumers when a message comes due early. */
  readonly wakes: string;
}

/** Redis Cluster hashes only what is between a key's first `{` and the next `}`, unless that is empty. */
const HASH_TAG = /^[^{]*\{[^}]+\}/;

/** Any other name with a `}` cannot be made a tag. */
export const aStreamName: Rule = textRule(
  'a non-empty string whose braces, if it has any, make a hash tag such as {jobs}',
  (it) => typeof it === 'string' && (HASH_TAG.test(it) || /^[^}]+$/.test(it)),
);

/** A key in the same slot as `stream`. */
export function beside(stream: string, suffix: string): string {
  return HASH_TAG.test(stream) ? `${stream}:${suffix}` : `{${stream}}:${suffix}`;
}

export function keysOf(stream: string, group: string): Keys {
  const keyFor = (purpose: string): string => beside(stream, `juggle:${purpose}:${group}`);
  return { stream, due: keyFor('due'), receipts: keyFor('receipts'), wakes: keyFor('wakes') };
}
