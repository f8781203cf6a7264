import { Readable } from 'node:stream';
import { type Observable, of } from 'rxjs';
import {
  adaptiveLimit,
  batchMap,
  createLimiter,
  defineSaga,
  juggleFrom,
  juggleMap,
  runSaga,
  withLimiter,
} from 'rxjs-juggle';
import { expectTypeOf, it } from 'vitest';

declare const orders: Observable<{ id: string; rank: number }>;

it('juggleMap infers as mergeMap does', () => {
  expectTypeOf(orders.pipe(juggleMap(async ({ id }) => id, 4))).toEqualTypeOf<Observable<string>>();
  expectTypeOf(orders.pipe(juggleMap(({ rank }) => [rank]))).toEqualTypeOf<Observable<number>>();
  expectTypeOf(orders.pipe(juggleMap(({ id, rank }) => (rank ? of(id) : of(rank))))).toEqualTypeOf<
    Observable<string | number>
  >();
  expectTypeOf(orders.pipe(juggleMap(async () => of(1), of(4)))).toEqualTypeOf<Observable<Observable<number>>>();
  // @ts-expect-error A plain value is no ObservableInput.
  orders.pipe(juggleMap(({ rank }) => rank));
});

it('juggleMap types its context and the callbacks of its options', () => {
  const result = orders.pipe(
    juggleMap((_, index, { signal, attempt }) => of({ index, signal, attempt }), {
      maxConcurrent: adaptiveLimit({ max: 9 }),
      partitionBy: (order) => expectTypeOf(order.id).toBeString(),
      priority: ({ rank }) => of(rank),
    }),
  );
  expectTypeOf(result).toEqualTypeOf<Observable<{ index: number; signal: AbortSignal; attempt: number }>>();
  // @ts-expect-error A priority is a number.
  orders.pipe(juggleMap(() => [], { priority: ({ id }) => id }));
});

it('juggleFrom infers from each kind of source, and needs a limit', () => {
  const limit = { maxConcurrent: 2 };
  async function* names() {
    yield 'a';
  }
  expectTypeOf(juggleFrom(new Set([1]), (n) => of(n), limit)).toEqualTypeOf<Observable<number>>();
  expectTypeOf(juggleFrom(names(), async (name) => name, limit)).toEqualTypeOf<Observable<string>>();
  expectTypeOf(juggleFrom(new ReadableStream<Date>(), (at) => [at], limit)).toEqualTypeOf<Observable<Date>>();
  expectTypeOf(juggleFrom(Readable.from([]), (row: { id: number }) => [row.id], limit)).toEqualTypeOf<
    Observable<number>
  >();
  // @ts-expect-error There is no maxConcurrent.
  juggleFrom([1], (n) => of(n), {});
  // @ts-expect-error An Observable cannot be asked to wait.
  juggleFrom(orders, (order) => of(order), limit);
});

it('batchMap gives project an array', () => {
  const ids = orders.pipe(batchMap((batch) => batch.map(({ id }) => id), { maxSize: 9, maxWait: 1 }));
  expectTypeOf(ids).toEqualTypeOf<Observable<string>>();
  // @ts-expect-error A batch has no one key.
  batchMap(() => [], { maxSize: 9, maxWait: 1, partitionBy: () => 0 });
});

it('runSaga and withLimiter take an order', () => {
  const saga = defineSaga('order').input<{ id: string }>();
  runSaga(saga.step('a', { execute: () => 1 }), {
    fairBy: (input) => expectTypeOf(input).toEqualTypeOf<{ id: string }>(),
  });
  const limiter = createLimiter({ maxConcurrent: of(1) });
  expectTypeOf(of(1).pipe(withLimiter(limiter, { priority: 1, fairKey: 'a' }))).toEqualTypeOf<Observable<number>>();
});
