import { fromEarlierForm } from './earlierForm.js';
import { fromMirror, toMirror } from './mirror.js';
import { checkStorable } from './valueLimits.js';

/** The fields of a record that hold a value. */
export const VALUE_FIELDS: readonly string[] = ['input', 'output', 'given'];

const LONG_TEXT = 65_536;

/** A value that cannot change, and can be stored. `JSON.stringify` gives its stored form. */
export class Encoded {
  /** About how many bytes it holds. */
  readonly size: number;
  /** It gives way to `#text` when it is first read. */
  #mirror: unknown;
  /** Long text is held as UTF-8, outside the JavaScript heap. */
  #text: string | Uint8Array | undefined;

  /** Keeps nothing that the value's owner could change. */
  constructor(storable: unknown) {
    ({ mirror: this.#mirror, size: this.size } = toMirror(storable));
  }

  /** A new copy of the value. */
  unpack(): unknown {
    return fromMirror(this.toJSON());
  }

  toJSON(): unknown {
    const text = (this.#text ??= toText(this.#mirror));
    this.#mirror = undefined;
    return JSON.parse(typeof text === 'string' ? text : new TextDecoder().decode(text));
  }
}

function toText(mirror: unknown): string | Uint8Array {
  const json = JSON.stringify(mirror);
  return json.length < LONG_TEXT ? json : new TextEncoder().encode(json);
}

/** Encodes `value`, or throws an `UnstorableValueError` that calls it `what`. */
export function encodeValue(value: unknown, what: string): Encoded {
  checkStorable(value, what);
  return new Encoded(value);
}

/** The encoded value whose stored form, in this `format`, `JSON.parse` gave. It throws if that is damaged. */
export function reviveValue(parsed: unknown, format: number): Encoded {
  return new Encoded(format < 3 ? fromEarlierForm(parsed) : fromMirror(parsed));
}

/** A new copy of an encoded value. A step that has no output has none, and gives `undefined`. */
export function decodeValue(encoded: unknown): unknown {
  return (encoded as Encoded | undefined)?.unpack();
}

/** The size of an encoded value, or of all that an array holds, or that a record has as fields. */
export function sizeOf(holder: unknown): number {
  if (holder instanceof Encoded) return holder.size;
  if (Array.isArray(holder)) return holder.reduce((size: number, item) => size + sizeOf(item), 0);
  let size = 0;
  for (const field of Object.values(holder ?? {})) {
    if (field instanceof Encoded) size += field.size;
    else if (Array.isArray(field) && field[0] instanceof Encoded) size += sizeOf(field);
  }
  return size;
}
