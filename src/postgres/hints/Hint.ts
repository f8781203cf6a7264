import type { StoreChange } from '../../engine/store/Store.js';

/**
 * A `StoreChange` as the SQL functions give it, and as it travels: its type, a space, and its id. In place of an id,
 * `claimable` has the lowest position that it concerns, or `Infinity` if nothing has joined a queue.
 * A function gives `null` for a hint that does not apply.
 */
export type Hint = `${StoreChange['type']} ${string}`;

/** What a function that writes answers, beside its own result. */
export interface Hinting {
  readonly hints: readonly (Hint | null)[];
}

const TYPES_WITH_ID = ['appended', 'sent', 'scheduled', 'paused', 'ended'] as const;
const CLAIMABLE = 'claimable ';

/** The lowest position that has become claimable, if the hint says so. */
export function claimableFrom(hint: string): number | undefined {
  return hint.startsWith(CLAIMABLE) ? Number(hint.slice(CLAIMABLE.length)) : undefined;
}

/** Anyone may notify on a channel, so what is not ours gives nothing. */
export function toChanges(hint: string): StoreChange[] {
  if (claimableFrom(hint) !== undefined) return [{ type: 'claimable' }];
  const type = TYPES_WITH_ID.find((known) => hint.startsWith(`${known} `));
  return type ? [{ type, id: hint.slice(type.length + 1) }] : [];
}
