/** The fields of a context that cost too much to make for a callback that never reads them. */
type LazyKey = 'signal' | 'outputs';

/** `C`, with each lazy field given as an object that has a getter of the same name. */
export type ContextFields<C> = { [K in keyof C]: K extends LazyKey ? Pick<C, K> : C[K] };

type Fields = Record<PropertyKey, unknown>;

/** The contexts whose lazy fields have become plain ones. */
const filledIn = /* @__PURE__ */ new WeakSet<Fields>();

function read(fields: Fields, key: PropertyKey): unknown {
  const value = fields[key];
  const isLazy = (key === 'signal' || key === 'outputs') && !filledIn.has(fields);
  return isLazy ? (value as Fields | undefined)?.[key] : value;
}

function fillIn(fields: Fields): Fields {
  for (const key of ['signal', 'outputs']) if (key in fields && !filledIn.has(fields)) fields[key] = read(fields, key);
  filledIn.add(fields);
  return fields;
}

/** Assigning, spreading and freezing all ask for a descriptor first, so from then on the context is a plain object. */
const readLazily: ProxyHandler<Fields> = {
  get: read,
  getOwnPropertyDescriptor: (fields, key) => Reflect.getOwnPropertyDescriptor(fillIn(fields), key),
  defineProperty: (fields, key, descriptor) => Reflect.defineProperty(fillIn(fields), key, descriptor),
};

/**
 * Makes the context that a callback gets. It is a proxy, since a getter on a class is dropped by `{ ...context }`,
 * and one in an object literal halves the throughput.
 */
export function contextOf<C>(fields: NoInfer<ContextFields<C>>): C {
  return new Proxy(fields, readLazily) as C;
}
