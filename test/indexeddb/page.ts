// Runs in the browser. Each step is a request, so that the test sees it and decides when it ends.
import { openDB } from 'idb';
import { lastValueFrom, Subject, type Subscription } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, type EngineConfig, type Engine, type WorkEvent } from 'rxjs-juggle/engine';
import { indexedDbStore } from 'rxjs-juggle/indexeddb';

export { deleteDB } from 'idb';
export { aesGcm } from 'rxjs-juggle/engine';
export { checkStore } from 'rxjs-juggle/testing';
export { checkEndings } from '../engine/checkEndings.js';
export { restore } from '../engine/released/goOn.js';
export { indexedDbStore, openDB };

const HOUR = 3_600_000;

export let engine: Engine;
export const close = new Subject<void>();
export let working: Subscription;
export const events: WorkEvent[] = [];
/** Every connection that this tab has opened. */
export const connections = new Set<IDBDatabase>();

// oxlint-disable-next-line unbound-method
const { transaction } = IDBDatabase.prototype;
IDBDatabase.prototype.transaction = function (...args) {
  connections.add(this);
  return transaction.apply(this, args);
};

/** By default nothing polls and no lease runs out, so whatever happens does so by a hint. */
export function boot(tab: string, config: Partial<EngineConfig> = {}) {
  const step = {
    execute: async ({ executionId, path }: { executionId: string; path?: string }) =>
      (await fetch(`/${tab}/${executionId}/${path}`)).text(),
  };
  const job = defineSaga('job').step('a', step).step('b', step);
  const gated = defineSaga('gated').step('a', step).waitFor('go', {}).sleep('nap', { due: 1_200 }).step('b', step);
  engine = createEngine({
    sagas: [job, gated],
    store: indexedDbStore({ name: 'jobs' }),
    lease: HOUR,
    period: HOUR,
    ...config,
  });
}

export function work(maxConcurrent = 3) {
  working = engine.work({ maxConcurrent, close }).subscribe((event) => events.push(event));
}

export async function submit(...ids: string[]) {
  for (const id of ids) await engine.submit('job', undefined, { id });
}

const stores = new Map<string, any>();

/** Calls the store of that name. */
export function call(name: string, operation: string, args: unknown[]) {
  if (!stores.has(name)) stores.set(name, indexedDbStore({ name }));
  return stores.get(name)[operation](...args);
}

/** An execution as the database has it. */
export async function rowOf(id: string) {
  const database = await openDB('jobs');
  const { row } = await database.get('executions', [id]);
  database.close();
  return row;
}

export async function ending(id: string) {
  const { status, outputs } = await lastValueFrom(engine.watch(id));
  return { status, outputs };
}
