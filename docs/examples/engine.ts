import Database from 'libsql';
import { fromEvent, lastValueFrom } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, type Store } from 'rxjs-juggle/engine';
import { sqliteStore } from 'rxjs-juggle/sqlite';

/** The services that an order needs. Each call does nothing new for a key that it has seen. */
export interface Shop {
  charge(cents: number, key: string): Promise<{ receipt: string }>;
  refund(chargeKey: string): Promise<void>;
  ship(sku: string, key: string): Promise<void>;
  checkFraud(cents: number): Promise<void>;
}

export function defineOrder(shop: Shop) {
  const order = defineSaga('order')
    .input<{ sku: string; cents: number }>()
    .step('charge', {
      execute: ({ input, idempotencyKey }) => shop.charge(input.cents, idempotencyKey),
      compensate: ({ executeKey }) => shop.refund(executeKey),
    })
    .step('ship', {
      execute: ({ input, idempotencyKey }) => shop.ship(input.sku, idempotencyKey),
      retry: 2,
    });
  return order;
}

export function openEngine(shop: Shop, file: string) {
  const order = defineOrder(shop);
  const engine = createEngine({ sagas: [order], store: sqliteStore(new Database(file)) });
  return engine;
}

type OrderEngine = ReturnType<typeof openEngine>;

export function startWorker(engine: OrderEngine, process: NodeJS.EventEmitter, alert: (text: string) => void) {
  const worker = engine.work({ maxConcurrent: 20, close: fromEvent(process, 'SIGTERM'), closeTimeout: 20_000 });
  const closed = worker.forEach((event) => {
    if (event.type === 'stuck') alert(`${event.executionId} is stuck: ${event.reason}`);
    if (event.type === 'storeFailed') alert(`The store failed to ${event.operation}`);
  });
  return closed;
}

export async function placeOrder(engine: OrderEngine) {
  const { id } = await engine.submit('order', { sku: 'teapot', cents: 2_500 }, { id: 'order-1042' });
  const ended = await lastValueFrom(engine.watch(id));
  return ended;
}

export function deployVersion2(shop: Shop, store: Store) {
  const orderV1 = defineOrder(shop);
  const orderV2 = defineSaga('order', { version: 2 })
    .input<{ sku: string; cents: number }>()
    .step('checkFraud', { execute: ({ input }) => shop.checkFraud(input.cents) })
    .step('charge', {
      execute: ({ input, idempotencyKey }) => shop.charge(input.cents, idempotencyKey),
      compensate: ({ executeKey }) => shop.refund(executeKey),
    })
    .step('ship', { execute: ({ input, idempotencyKey }) => shop.ship(input.sku, idempotencyKey) });

  const engine = createEngine({ sagas: [orderV2], previous: [orderV1], store });
  return engine;
}
