import type { Engine } from './contract/Engine.js';
import type { Store } from './store/Store.js';

/** Registered, because the command may be another copy of the package than the one that made the engine. */
export const ON_STORE: unique symbol = /* @__PURE__ */ Symbol.for('rxjs-juggle.onStore');

/** How the command makes the user's engine again, with its sagas and codec, on a store that it has opened. */
export interface Movable {
  readonly [ON_STORE]: (store: Store) => Engine;
}
