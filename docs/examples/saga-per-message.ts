import { NEVER, of } from 'rxjs';
import { consumeQueue, type Queue, runSaga, toOutputs, type Trigger } from 'rxjs-juggle';
import { type Cart, defineCheckout, type Shop } from './checkout.js';

export function checkOutEach(queue: Queue, shop: Shop, shutdown: Trigger) {
  const checkOut = runSaga(defineCheckout(shop));
  return NEVER.pipe(
    consumeQueue(queue, {
      process: ({ body }) => of(JSON.parse(body) as Cart).pipe(checkOut, toOutputs()),
      maxConcurrent: 10,
      close: shutdown,
      closeTimeout: 15_000,
    }),
  );
}
