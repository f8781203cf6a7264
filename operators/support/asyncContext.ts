/** What Node's `AsyncLocalStorage` holds at one moment, and the zone of zone.js, as far as the host has either. */
export type AsyncContext = Scope | undefined;

interface Scope {
  runInAsyncScope(action: () => void): void;
}

interface Zone {
  run(action: () => void): void;
  get(property: string): unknown;
}

interface Host {
  readonly process?: { getBuiltinModule?(id: string): { AsyncResource: new (type: string) => Scope } };
  readonly Zone?: { readonly current?: Zone };
}

// Asked for and not imported, so that a bundle for a browser needs nothing of Node.
const Resource = /* @__PURE__ */ (() =>
  (globalThis as Host).process?.getBuiltinModule?.('node:async_hooks').AsyncResource)();

/** The zone of this call, if zone.js is loaded. */
export function currentZone(): Zone | undefined {
  return (globalThis as Host).Zone?.current;
}

/** The async context of this call, for work that starts later, from somebody else's. */
export function captureContext(): AsyncContext {
  const resource = Resource && new Resource('rxjs-juggle');
  const zone = currentZone();
  return zone ? withZone(zone, resource) : resource;
}

function withZone(zone: Zone, resource: Scope | undefined): Scope {
  return { runInAsyncScope: (action) => zone.run(resource ? () => resource.runInAsyncScope(action) : action) };
}

/** Runs `action` in a copy of `context`, which an `enterWith` in the action thus cannot change. */
export function runInContext(context: AsyncContext, action: () => void): void {
  if (context) context.runInAsyncScope(() => captureContext()?.runInAsyncScope(action));
  else action();
}

/** Runs `action` in `context` itself. That costs half as much, and will do where nobody else has the context. */
export function runInOwnContext(context: AsyncContext, action: () => void): void {
  if (context) context.runInAsyncScope(action);
  else action();
}
