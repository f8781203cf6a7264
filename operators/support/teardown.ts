import { Observable, type Observer, type Subscription, type Unsubscribable } from 'rxjs';

/** Leaves an Observable of the user's. There is a reason to leave it, which a teardown that throws must not defeat. */
export function unsubscribeQuietly(subscription: Unsubscribable | undefined): void {
  try {
    subscription?.unsubscribe();
  } catch {
    // RxJS has run every other teardown by now.
  }
}

/** Subscribes for as long as `parent` is open. The two are linked first, so that a synchronous source stops in time. */
export function subscribeUnder<T>(parent: Subscription, source: Observable<T>, observer: Partial<Observer<T>>): void {
  new Observable<T>((subscriber) => {
    parent.add(subscriber);
    source.subscribe(subscriber);
  }).subscribe(observer);
}
