// A user's module, for `--engine`. Its own store is not the one that the command is given.
import { defineSaga } from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { withKeys } from '../engine/codec/keys.js';

export const sagas = [
  defineSaga('approve').waitFor('approval'),
  defineSaga('jam')
    .step('a', { execute() {}, compensate: () => Promise.reject(new Error('cannot undo')) })
    .step('b', { execute: () => Promise.reject(new Error('no room')) }),
];

export const engine = createEngine({ sagas, store: memoryStore(), codec: withKeys('only') });
export default engine;
