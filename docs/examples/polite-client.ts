import { of, retry, throwError } from 'rxjs';
import { fromFetch } from 'rxjs/fetch';
import { createLimiter, withLimiter } from 'rxjs-juggle';

class HttpError extends Error {
  readonly status: number;
  /** In milliseconds. The header has seconds, or a date. */
  readonly retryAfter: number;

  constructor({ status, headers }: Response) {
    super(`HTTP ${status}`);
    const header = headers.get('Retry-After') ?? '';
    this.status = status;
    this.retryAfter = Number(header) * 1_000 || Date.parse(header) - Date.now() || 1_000;
  }
}

async function readText(response: Response) {
  const text = await response.text();
  if (!response.ok) throw new HttpError(response);
  return text;
}

export function createClient(site: string, coolDown = 30_000) {
  const isBan = (error: unknown): error is HttpError => error instanceof HttpError && error.status === 429;
  const isOutage = (error: unknown) => !(error instanceof HttpError) || error.status >= 500;

  const limiter = createLimiter({
    maxConcurrent: 4,
    pauseOn: (error) => (isBan(error) ? error.retryAfter : undefined),
    breaker: { failures: 3, coolDown, isFailure: isOutage },
  });

  const get = (path: string) =>
    fromFetch(site + path, { selector: readText }).pipe(
      withLimiter(limiter),
      // No delay is needed: the limiter holds each retry back for as long as it must.
      retry({ count: 20, delay: (error) => (isBan(error) || isOutage(error) ? of(0) : throwError(() => error)) }),
    );
  return { get, limiter };
}
