import { isError, isObject } from '../support/check.js';

/** What `toExecutions({ serializable: true })` makes of a `T`. */
export type Serialized<T> = T extends { toJSON(): infer J }
  ? J
  : T extends bigint
    ? string
    : T extends symbol | ((...args: never) => unknown)
      ? undefined
      : T extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? T extends Iterable<infer Item>
          ? Serialized<Item>[]
          : never
        : T extends object
          ? { [K in keyof T]: Serialized<T[K]> }
          : T;

/** An error's fields that are not enumerable. */
const ERROR_FIELDS = ['name', 'message', 'stack', 'cause', 'errors'];

/**
 * A copy of `value` that holds only plain objects, arrays and primitives. It shares nothing with `value`, so a store
 * may freeze it. A reference to an object around it becomes `undefined`.
 */
export function serialize(value: unknown, copies = new Map<object, unknown>()): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'function' || typeof value === 'symbol') return undefined;
  if (!isObject(value)) return value;
  if (!copies.has(value)) {
    copies.set(value, undefined);
    const copy = copyOf(value, (part) => serialize(part, copies));
    copies.set(value, copy);
  }
  return copies.get(value);
}

function copyOf(value: Record<string, unknown>, copy: (part: unknown) => unknown): unknown {
  if (Array.isArray(value) || value instanceof Map || value instanceof Set) return Array.from(value, copy);
  const json: unknown = typeof value.toJSON === 'function' ? value.toJSON() : value;
  if (json !== value) return copy(json);
  const hidden = isError(value) ? ERROR_FIELDS.filter((field) => field in value) : [];
  return Object.fromEntries([...hidden, ...Object.keys(value)].map((key) => [key, copy(value[key])]));
}
