import { isObject } from '../../operators/support/check.js';

/** Compares plain data. The order of keys does not count, and a key whose value is `undefined` is as good as none. */
export function expectEqual(what: string, actual: unknown, expected: unknown): void {
  const [got, wanted] = [canonical(actual), canonical(expected)];
  if (got !== wanted) throw new Error(`${what} should be ${wanted.slice(0, 400)}, but is ${got.slice(0, 400)}`);
}

function canonical(data: unknown): string {
  const sortKeys = (_key: string, value: unknown): unknown => {
    if (!isObject(value) || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  };
  return data === undefined ? 'undefined' : JSON.stringify(data, sortKeys);
}
