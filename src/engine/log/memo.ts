/** What a park leaves beside the log. */
export interface Memo {
  /** What the interpreter knows of its nodes without a record, such as when a poll checks next. */
  readonly notes: readonly (readonly [path: string, note: { readonly at: number }])[];
  /** How many of the first signals have been taken by their waits. */
  readonly signalsTaken?: number | undefined;
  /** The definition under which the execution only waited, and the length of its log then. */
  readonly idle?: { readonly shape: string; readonly seq: number } | undefined;
  /** The nodes for want of which the last worker left the execution to others. */
  readonly lacks?: readonly string[] | undefined;
}

/** A damaged memo costs only an early check, and a slower wake. */
export function decodeMemo(text: string | undefined): Memo {
  if (text === undefined) return { notes: [] };
  try {
    const parsed = JSON.parse(text) as Memo | [path: string, at: number][];
    // Release 0.2.0 stored only the time of each check.
    const { notes, ...rest }: Memo = Array.isArray(parsed)
      ? { notes: parsed.map(([path, at]) => [path, { at }]) }
      : parsed;
    // A check that is never due is `null` in JSON.
    return { notes: notes.map(([path, note]) => [path, { ...note, at: note.at ?? Infinity }]), ...rest };
  } catch {
    return { notes: [] };
  }
}
