import { catchError, EMPTY, fromEvent, interval, type Observable, Subscription, takeUntil } from 'rxjs';
import { respond } from './responses.js';

/** Proxies close a connection that is silent, often after 30 or 60 seconds. */
const KEEP_ALIVE = 15_000;

/** The milliseconds after which an EventSource that met an outage asks again. */
const RECONNECT_DELAY = 3_000;

const HEADERS = {
  'content-type': 'text/event-stream',
  // These keep compression middleware and nginx from holding events back.
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
};

const utf8 = new TextEncoder();

/** One server-sent event. Its data is sent as JSON. */
export interface ServerEvent {
  readonly id: string;
  readonly data: object;
}

/** What a stream may tell its client, who is a `C`. */
export interface Audience<T, C> {
  /** Is asked before anything is sent, also in a quiet stream. `undefined` ends the stream. */
  readonly admit: () => Promise<C | undefined>;
  readonly toEvent: (value: T, client: C) => Promise<ServerEvent>;
}

/** Whether the client reads server-sent events, and connects again when they end. */
export function isEventSource({ headers }: Request): boolean {
  return headers.has('last-event-id') || /text\/event-stream/i.test(headers.get('accept') ?? '');
}

/** A stream that ends at once, and has its client ask again. */
export function reconnectLater(): Response {
  return respond(`retry: ${RECONNECT_DELAY}\n\n`, 200, HEADERS);
}

/**
 * Sends `values` as server-sent events, at the client's pace: while it is not reading, only the latest value is kept.
 * Nothing is subscribed before the first read, or after the client has gone.
 */
export function eventStream<T extends object, C>(
  values: Observable<T>,
  gone: AbortSignal,
  { admit, toEvent }: Audience<T, C>,
): Response {
  let subscription: Subscription | undefined;
  let latest: T | undefined;
  let wake = (): void => {};

  const subscribe = (): Subscription => {
    if (gone.aborted) return Subscription.EMPTY;
    // After an error the client reconnects, and that answer has the status which a stream can no longer send.
    const live = values
      .pipe(
        takeUntil(fromEvent(gone, 'abort')),
        catchError(() => EMPTY),
      )
      .subscribe((value) => {
        latest = value;
        wake();
      });
    live.add(interval(KEEP_ALIVE).subscribe(() => wake()));
    live.add(() => wake());
    return live;
  };

  /** The next thing to send, or `undefined` at the end. */
  const nextText = async (): Promise<string | undefined> => {
    subscription ??= subscribe();
    if (!latest && !subscription.closed) await new Promise<void>((resolve) => (wake = resolve));
    const value = latest;
    latest = undefined;
    if (!value && subscription.closed) return undefined;
    const client = await admit();
    if (client === undefined) {
      subscription.unsubscribe();
      return undefined;
    }
    if (!value) return ':\n\n';
    const { id, data } = await toEvent(value, client);
    return `id: ${id}\ndata: ${JSON.stringify(data)}\n\n`;
  };

  let isCancelled = false;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      const text = await nextText();
      if (isCancelled) return;
      if (text === undefined) controller.close();
      else controller.enqueue(utf8.encode(text));
    },
    cancel() {
      isCancelled = true;
      subscription?.unsubscribe();
    },
  };
  return respond(new ReadableStream(source, { highWaterMark: 0 }), 200, HEADERS);
}
