import { defer, finalize, interval, map, type Observable, type ObservableInput } from 'rxjs';
import { juggleMap, type Limiter } from 'rxjs-juggle';

export function watchRunning(ids$: Observable<string>, load: (id: string) => ObservableInput<unknown>) {
  const running = new Map<number, string>();
  const results$ = ids$.pipe(
    juggleMap((id, index) => {
      running.set(index, id);
      return defer(() => load(id)).pipe(finalize(() => running.delete(index)));
    }, 2),
  );
  const running$ = interval(5_000).pipe(map(() => [...running.values()]));
  return { results$, running$ };
}

export function logLimiter(limiter: Limiter, log: (line: string) => void) {
  return limiter.state.subscribe(({ running, waiting, heldBy }) => {
    if (heldBy) log(`${running} running, ${waiting} waiting, held by ${heldBy}`);
  });
}
