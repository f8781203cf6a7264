import { deserialize } from '@ungap/structured-clone';

/** The library's list of `[type, content]` entries. */
type Entries = readonly (readonly [type: unknown, content?: unknown])[];

const PRIMITIVE = 0;
/** The library leaves `NaN` and the infinities as they are, and JSON would have turned them into `null`. */
const NON_FINITE = 'nonFinite';

/** Reads a value as formats 1 and 2 stored it. It throws if that is damaged. */
export function fromEarlierForm(parsed: unknown): unknown {
  const entries = (parsed as Entries).map((entry) => (entry[0] === NON_FINITE ? [PRIMITIVE, Number(entry[1])] : entry));
  return deserialize(entries as Parameters<typeof deserialize>[0]);
}
