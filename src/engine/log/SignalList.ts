import type { Encoded } from '../encoding/valueEncoding.js';
import type { StoredSignal } from '../store/Store.js';
import { decodeSignal } from './records.js';

/** The signals of one execution, as far as they have been read. It only grows, so all its readers can share it. */
export class SignalList {
  /** In order of arrival. */
  readonly paths: string[] = [];
  /** By path. One that is damaged has none. */
  readonly values = new Map<string, Encoded>();
  /** The characters that they take in the store. */
  size = 0;
  /** Why the first one that is damaged cannot be read. */
  damage: Error | undefined;

  readonly #id: string;

  constructor(id: string) {
    this.#id = id;
  }

  /** Takes in the stored signals from index `from` on, of which it may have some. */
  add(signals: readonly StoredSignal[], from: number): void {
    for (const { path, value } of signals.slice(this.paths.length - from)) {
      this.paths.push(path);
      this.size += value.length;
      try {
        this.values.set(path, decodeSignal(value));
      } catch (cause) {
        const why = (cause as Error).message;
        this.damage ??= new Error(`The signal for "${path}" of execution ${this.#id} is unreadable: ${why}`);
      }
    }
  }
}
