// Compiled in an app that has installed the package, without `skipLibCheck`.
import { map, of, type Observable } from 'rxjs';
import { defineSaga, runSaga, toOutputs } from 'rxjs-juggle';

export * as engine from 'rxjs-juggle/engine';
export * as http from 'rxjs-juggle/http';
export * as indexeddb from 'rxjs-juggle/indexeddb';
export * as otel from 'rxjs-juggle/otel';
export * as postgres from 'rxjs-juggle/postgres';
export * as redis from 'rxjs-juggle/redis';
export * as sqlite from 'rxjs-juggle/sqlite';
export * as testing from 'rxjs-juggle/testing';

const saga = defineSaga('measure')
  .input<string>()
  .step('length', { execute: async ({ input }) => input.length });
const lengths = of('word').pipe(
  runSaga(saga),
  toOutputs(),
  map((outputs) => outputs.length),
);

export const numbers: Observable<number> = lengths;
// @ts-expect-error The output is a number, and has not decayed to `any`.
export const strings: Observable<string> = lengths;
