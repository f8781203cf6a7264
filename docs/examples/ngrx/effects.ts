import { catchError, exhaustMap, map, type Observable, of } from 'rxjs';
import { defineSaga, juggleMap, runSaga, toExecutions } from 'rxjs-juggle';
import { type Actions, createEffect, ofType } from './stand-in.js';

export interface Cart {
  items: string[];
  total: number;
}

export type ShopAction =
  | { type: '[Cart] Check out'; cart: Cart }
  | { type: '[Cart] Cancel' }
  | { type: '[Cart] Set quantity'; item: string; quantity: number };

/** A service that wraps `HttpClient`. */
export interface ShopApi {
  hold: (key: string, items: string[]) => Observable<unknown>;
  release: (key: string) => Observable<unknown>;
  charge: (key: string, amount: number) => Observable<unknown>;
  refund: (key: string) => Observable<unknown>;
  setQuantity: (item: string, quantity: number) => Observable<unknown>;
}

const checkout = (api: ShopApi) =>
  defineSaga('checkout')
    .input<Cart>()
    .step('stock', {
      execute: ({ input, idempotencyKey }) => api.hold(idempotencyKey, input.items),
      compensate: ({ executeKey }) => api.release(executeKey),
    })
    .step('payment', {
      execute: ({ input, idempotencyKey }) => api.charge(idempotencyKey, input.total),
      compensate: ({ executeKey }) => api.refund(executeKey),
    });

export const checkOut = createEffect(
  (actions$: Actions<ShopAction>, api: ShopApi) =>
    actions$.pipe(
      ofType('[Cart] Check out'),
      exhaustMap(({ cart }) =>
        of(cart).pipe(runSaga(checkout(api), { cancel: actions$.pipe(ofType('[Cart] Cancel')) })),
      ),
      toExecutions({ serializable: true }),
      map((execution) => ({ type: '[Checkout] Changed', execution })),
    ),
  { functional: true },
);

export const saveQuantity = createEffect(
  (actions$: Actions<ShopAction>, api: ShopApi) =>
    actions$.pipe(
      ofType('[Cart] Set quantity'),
      juggleMap(
        ({ item, quantity }) =>
          api.setQuantity(item, quantity).pipe(
            map(() => ({ type: '[Cart API] Saved', item })),
            catchError(() => of({ type: '[Cart API] Failed', item })),
          ),
        { partitionBy: ({ item }) => item, maxConcurrent: 4 },
      ),
    ),
  { functional: true },
);
