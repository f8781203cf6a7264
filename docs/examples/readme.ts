import { map, type Observable } from 'rxjs';
import { backoff, batchMap, defineSaga, juggleFrom, juggleMap } from 'rxjs-juggle';
import { createEngine, type Store } from 'rxjs-juggle/engine';

const DAY = 86_400_000;

export interface Order {
  cents: number;
  skus: string[];
}

export interface Shop {
  stock: { hold: (sku: string, key: string) => Promise<void>; free: (key: string) => Promise<void> };
  cards: { charge: (cents: number, key: string) => Promise<void>; refund: (key: string) => Promise<void> };
}

export function openShop({ stock, cards }: Shop, store: Store) {
  const item = defineSaga('item')
    .input<string>()
    .step('hold', {
      execute: ({ input, idempotencyKey }) => stock.hold(input, idempotencyKey),
      compensate: ({ executeKey }) => stock.free(executeKey),
    });

  // If the charge fails, or nobody approves in three days, every item that was held is freed.
  const order = defineSaga('order')
    .input<Order>()
    .each('items', { saga: item, items: ({ input }) => input.skus, maxConcurrent: 5 })
    .waitFor('approval', { deadline: 3 * DAY })
    .step('charge', {
      execute: ({ input, idempotencyKey }) => cards.charge(input.cents, idempotencyKey),
      compensate: ({ executeKey }) => cards.refund(executeKey),
    });

  // Stored, it survives `kill -9`. In memory, it is `orders$.pipe(runSaga(order, { signals }))`.
  const engine = createEngine({ sagas: [order], store });
  const worker = engine.work({ maxConcurrent: 10 }).subscribe();
  return { engine, worker };
}

export interface App {
  files$: Observable<File>;
  online$: Observable<boolean>;
  upload: (file: File, signal: AbortSignal) => Promise<string>;
  cursor: AsyncIterable<number>;
  render: (row: number) => Promise<string>;
  ids$: Observable<string>;
  loadUsers: (ids: string[]) => Promise<string[]>;
}

export function pipelines({ files$, online$, upload, cursor, render, ids$, loadUsers }: App) {
  // Three at once, none while offline, the smallest first, and each retried twice.
  const uploaded$ = files$.pipe(
    juggleMap((file, _, { signal }) => upload(file, signal), {
      maxConcurrent: online$.pipe(map((online) => (online ? 3 : 0))),
      priority: (file) => -file.size,
      retry: { count: 2, delay: backoff() },
    }),
  );

  // A million rows in flat memory, 16 at once, with the results in order.
  const rendered$ = juggleFrom(cursor, (row) => render(row), { maxConcurrent: 16, ordered: true });

  // One call for up to 100 ids.
  const users$ = ids$.pipe(batchMap((ids) => loadUsers(ids), { maxSize: 100, maxWait: 10 }));
  return { uploaded$, rendered$, users$ };
}
