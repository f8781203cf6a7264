/**
 * Whether two values hold the same data. The order of keys, and of the members of a `Map` or `Set`, does not count.
 * What cannot be seen into, such as a function or an instance of a class, equals only itself.
 */
export function isEqual(one: unknown, other: unknown): boolean {
  const identities = new Map<unknown, number>();

  /** A text that equal values, and only those, have in common. */
  const spell = (value: unknown, around: readonly unknown[]): string => {
    if (typeof value === 'string') return JSON.stringify(value);
    if (Object(value) !== value && typeof value !== 'symbol')
      return typeof value + (Object.is(value, -0) ? '-0' : String(value));
    const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
    const inside = [...around, value];
    const contents = around.includes(value) ? undefined : contentsOf(value, type, (item) => spell(item, inside));
    if (contents) return `${type}(${contents.join()})`;
    if (!identities.has(value)) identities.set(value, identities.size);
    return `#${identities.get(value)}`;
  };

  return spell(one, []) === spell(other, []);
}

function contentsOf(value: unknown, type: string, spell: (item: unknown) => string): string[] | Uint8Array | undefined {
  switch (type) {
    case 'Array':
      return Array.from(value as unknown[], spell);
    case 'Map':
    case 'Set':
      return Array.from(value as Iterable<unknown>, spell).sort();
    case 'Date':
      return [spell(Number(value))];
    case 'RegExp':
      return [spell(String(value))];
    case 'Uint8Array':
    case 'ArrayBuffer':
      return new Uint8Array(value as ArrayBuffer);
    default:
      return type === 'Object' && isPlain(value)
        ? Object.entries(value as object)
            .map(spell)
            .sort()
        : undefined;
  }
}

/** In whichever realm it was made. */
function isPlain(object: unknown): boolean {
  const prototype: unknown = Object.getPrototypeOf(object);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
