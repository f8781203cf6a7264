/** One execution's signals. Each is kept until its wait asks for it, and after that, to tell a repeat. */
export class Signals {
  /** By path, as they are kept. */
  readonly values = new Map<string, unknown>();
  /** The waits that are open, by path. */
  readonly listeners = new Map<string, () => void>();
  /** They hear of every signal, for the waits that are open in the log and have no listener yet. */
  readonly sleepers = new Set<(path: string) => void>();

  /** Takes the first signal for `path`. */
  add(path: string, value: unknown): void {
    this.values.set(path, value);
    this.listeners.get(path)?.();
    for (const hear of this.sleepers) hear(path);
  }
}
