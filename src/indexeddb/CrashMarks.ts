/**
 * Tells a crash from a navigation. A worker has a mark while its page is on show, so only a crash leaves one behind.
 * They are kept in `localStorage`, the one place to which a page that is leaving can be sure to write.
 *
 * In a Web Worker, or where `localStorage` is blocked or full, there are no marks, and nothing counts as a crash.
 */
export class CrashMarks {
  readonly #prefix: string;

  constructor(database: string) {
    this.#prefix = `rxjs-juggle ${JSON.stringify(database)} `;
  }

  /** The workers that have one. */
  all(): string[] {
    const keys = withStorage(Object.keys) ?? [];
    return keys.filter((key) => key.startsWith(this.#prefix)).map((key) => key.slice(this.#prefix.length));
  }

  set(worker: string, isMarked: boolean): void {
    const key = this.#prefix + worker;
    withStorage((storage) => (isMarked ? storage.setItem(key, '') : storage.removeItem(key)));
  }
}

function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
