/** What a park leaves beside the log. */
export interface Memo {
  /** What the interpreter knows of its nodes without a record, such as when a poll checks next. */
  readonly notes: readonly (readonly [path: string, note: { readonly at: number }])[];
  /** The nodes for want of which the last worker left the execution to others. */
  readonly lacks?: readonly string[] | undefined;
}

export function encodeMemo(memo: Memo): string | undefined {
  return memo.notes.length > 0 || memo.lacks ? JSON.stringify(memo) : undefined;
}

/** A damaged memo costs only an early check. */
export function decodeMemo(text: string | undefined): Memo {
  if (text === undefined) return { notes: [] };
  try {
    const parsed = JSON.parse(text) as Memo | [path: string, at: number][];
    // Release 0.2.0 stored only the time of each check.
    const { notes, lacks }: Memo = Array.isArray(parsed)
      ? { notes: parsed.map(([path, at]) => [path, { at }]) }
      : parsed;
    // A check that is never due is `null` in JSON.
    return { notes: notes.map(([path, note]) => [path, { ...note, at: note.at ?? Infinity }]), lacks };
  } catch {
    return { notes: [] };
  }
}
