import {
  BehaviorSubject,
  catchError,
  defer,
  map,
  type Observable,
  of,
  ReplaySubject,
  retry,
  Subject,
  takeUntil,
} from 'rxjs';
import { backoff, juggleMap } from 'rxjs-juggle';

class Upload {
  readonly priority = new BehaviorSubject(0);
  readonly cancelled = new ReplaySubject<void>(1);
  constructor(readonly file: File) {}
}

/** Subscribe to `results` before you add a file. Unsubscribing from `send` must abort its request. */
export function createUploads(send: (file: File) => Observable<unknown>) {
  const added = new Subject<Upload>();
  const maxConcurrent = new BehaviorSubject(3);
  let front = 0;

  const upload = ({ file, cancelled }: Upload) =>
    defer(() => send(file)).pipe(
      retry({ count: 2, delay: backoff() }),
      map(() => ({ file, sent: true })),
      catchError(() => of({ file, sent: false })),
      takeUntil(cancelled),
    );

  return {
    results: added.pipe(juggleMap(upload, { maxConcurrent, priority: ({ priority }) => priority })),
    pause: () => maxConcurrent.next(0),
    resume: () => maxConcurrent.next(3),
    add(file: File) {
      const upload = new Upload(file);
      added.next(upload);
      return { cancel: () => upload.cancelled.next(), moveToFront: () => upload.priority.next(++front) };
    },
  };
}
