import { decodeValue, Encoded } from './valueEncoding.js';

/** From this size on, a value costs too much to copy for each event and snapshot that might never be read. */
const LARGE = 65_536;

const copies = new WeakMap<Encoded, WeakRef<object>>();

/** Whether `encoded` is a value of that size. */
export function isLarge(encoded: unknown): encoded is Encoded {
  return encoded instanceof Encoded && encoded.size >= LARGE;
}

/** A value for an event or a watcher. Those that show a large one share a copy, for as long as any holds it. */
export function showValue(encoded: unknown): unknown {
  if (!isLarge(encoded)) return decodeValue(encoded);
  const value = copies.get(encoded)?.deref() ?? encoded.unpack();
  if (typeof value === 'object' && value !== null) copies.set(encoded, new WeakRef(value));
  return value;
}

/** Gives `target` a property that shows `encoded`. A large value is decoded only if the property is read. */
export function withValue<T extends object, K extends string>(
  target: T,
  key: K,
  encoded: unknown,
  show: typeof decodeValue = showValue,
): T & Record<K, unknown> {
  if (isLarge(encoded)) return withLazy(target, key, () => show(encoded));
  (target as Record<K, unknown>)[key] = decodeValue(encoded);
  return target as T & Record<K, unknown>;
}

/** Gives `target` a property that is made when it is first read, and otherwise behaves as any other. */
export function withLazy<T extends object, K extends string, V>(target: T, key: K, make: () => V): T & Record<K, V> {
  let made: { readonly value: V } | undefined;
  return Object.defineProperty(target, key, {
    get: () => (made ??= { value: make() }).value,
    set(value: V) {
      made = { value };
    },
    enumerable: true,
    configurable: true,
  }) as T & Record<K, V>;
}
