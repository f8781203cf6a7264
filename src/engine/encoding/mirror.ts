import { fromUint8Array, toUint8Array } from 'js-base64';

/** What JSON has no form for. `again` names an object that came before, by its number. */
type Tagged =
  | readonly [tag: 'undefined']
  | readonly [tag: 'number' | 'bigint' | 'Uint8Array' | 'ArrayBuffer', text: string]
  | readonly [tag: 'again', index: number]
  | readonly [tag: 'Date', time: number | null]
  | readonly [tag: 'RegExp', source: string, flags: string]
  | readonly [tag: 'Array' | 'Set' | 'Map', items: unknown[]];

/** A guess at what an item takes beside its text, key included. */
const ITEM_SIZE = 8;

/** A copy of a storable value that JSON can hold, in which each array is a {@link Tagged}, and about its size in bytes. */
export function toMirror(value: unknown): { mirror: unknown; size: number } {
  const numbers = new Map<object, number>();
  let size = 0;

  function mirror(item: unknown): unknown {
    size += ITEM_SIZE + (typeof item === 'string' ? item.length : 0);
    if (typeof item === 'number') return mirrorNumber(item);
    if (typeof item === 'bigint') return ['bigint', String(item)];
    if (item === undefined) return ['undefined'];
    if (typeof item !== 'object' || item === null) return item;
    const number = numbers.get(item);
    if (number !== undefined) return ['again', number];
    numbers.set(item, numbers.size);
    return tag(item) ?? replaceValues({ ...item }, mirror);
  }

  function mirrorNumber(item: number): Tagged | number {
    if (Object.is(item, -0)) return ['number', '-0'];
    return Number.isFinite(item) ? item : ['number', String(item)];
  }

  function tag(item: object): Tagged | readonly [Tagged[0], object] | undefined {
    switch (Object.prototype.toString.call(item)) {
      case '[object Array]':
        return ['Array', Array.from(item as unknown[], mirror)];
      case '[object Set]':
        return ['Set', Array.from(item as Set<unknown>, mirror)];
      case '[object Map]':
        return ['Map', [...(item as Map<unknown, unknown>)].flat().map(mirror)];
      case '[object Date]':
        return ['Date', (item as Date).getTime()];
      case '[object RegExp]':
        return ['RegExp', (item as RegExp).source, (item as RegExp).flags];
      case '[object Uint8Array]':
        return ['Uint8Array', toBase64(item as Uint8Array)];
      case '[object ArrayBuffer]':
        return ['ArrayBuffer', toBase64(new Uint8Array(item as ArrayBuffer))];
      default:
        return undefined;
    }
  }

  /** Copying bytes is far quicker than spelling them, which can wait until the mirror becomes text. */
  function toBase64(bytes: Uint8Array): { toJSON: () => string } {
    const copy = new Uint8Array(bytes);
    size += copy.length;
    return { toJSON: () => fromUint8Array(copy) };
  }

  const mirrored = mirror(value);
  return { mirror: mirrored, size };
}

/** Takes `mirror` apart, and builds the value from its pieces. It throws if the mirror is damaged. */
export function fromMirror(mirror: unknown): unknown {
  const objects: unknown[] = [];
  const numbered = <T>(object: T): T => {
    objects.push(object);
    return object;
  };

  function restore(item: unknown): unknown {
    if (typeof item !== 'object' || item === null) return item;
    return Array.isArray(item) ? untag(item as unknown as Tagged) : replaceValues(numbered(item), restore);
  }

  function untag([tag, content, flags]: Tagged): unknown {
    switch (tag) {
      case 'undefined':
        return undefined;
      case 'number':
        return Number(content);
      case 'bigint':
        return BigInt(content);
      case 'again':
        return objects[content] ?? damaged();
      case 'Date':
        return numbered(new Date(content ?? NaN));
      case 'RegExp':
        return numbered(new RegExp(content, flags));
      case 'Uint8Array':
        return numbered(toUint8Array(content));
      case 'ArrayBuffer':
        return numbered(toUint8Array(content).buffer);
      case 'Array':
        numbered(content).forEach((item, index) => (content[index] = restore(item)));
        return content;
      case 'Set': {
        const set = numbered(new Set());
        for (const item of content) set.add(restore(item));
        return set;
      }
      case 'Map': {
        const map = numbered(new Map());
        for (let index = 0; index < content.length; index += 2) {
          map.set(restore(content[index]), restore(content[index + 1]));
        }
        return map;
      }
      default:
        return damaged();
    }
  }

  return restore(mirror);
}

function damaged(): never {
  throw new Error('it holds a damaged value');
}

function replaceValues(object: object, replace: (value: unknown) => unknown): object {
  const fields = object as Record<string, unknown>;
  for (const key of Object.keys(fields)) {
    const value = fields[key];
    const replaced = replace(value);
    if (replaced !== value) fields[key] = replaced;
  }
  return object;
}
