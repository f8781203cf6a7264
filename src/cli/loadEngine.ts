import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isObject } from '../../operators/support/check.js';
import type { Engine } from '../engine/contract/Engine.js';
import { type Movable, ON_STORE } from '../engine/Movable.js';
import type { Store } from '../engine/store/Store.js';
import { reasonOf } from './reasonOf.js';

/**
 * The engine that a user's module exports, moved onto `store`. Its own store is never called, because that might
 * migrate, or be another than the one that was named.
 */
export async function loadEngine(module: string, folder: string, store: Store): Promise<Engine> {
  const path = resolve(folder, module);
  const exported: Record<string, unknown> = await import(pathToFileURL(path).href).catch((cause: unknown) => {
    const remedy = /\.[cm]?ts$/.test(path)
      ? 'Name the compiled file, or set NODE_OPTIONS="--import tsx"'
      : 'Check --engine';
    throw new Error(`Cannot load ${path}: ${reasonOf(cause)}. ${remedy}.`, { cause });
  });
  // The exports of a CommonJS module are its `default`.
  const values = [exported, exported.default].filter(isObject).flatMap((it) => Object.values(it));
  const [engine, ...others] = new Set(
    values.filter((it): it is Movable & typeof exported => isObject(it) && ON_STORE in it),
  );
  if (!engine || others.length > 0) {
    throw new Error(`${path} exports ${engine ? 'several engines' : 'no engine'}. Export one result of createEngine.`);
  }
  return engine[ON_STORE](store);
}
