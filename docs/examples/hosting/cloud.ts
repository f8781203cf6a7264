/** Does `action` to a cluster, and nothing new for a `key` that it has seen. */
export type Cloud = (action: string, cluster: string, key: string) => Promise<void>;

export class CloudError extends Error {
  readonly status: number;
  /** In milliseconds, if the cloud gave it. The header has seconds, or a date. */
  readonly retryAfter: number | undefined;

  constructor({ status, headers }: Pick<Response, 'status' | 'headers'>, options?: ErrorOptions) {
    super(`The cloud answered ${status}`, options);
    const header = headers.get('Retry-After') ?? '';
    this.status = status;
    this.retryAfter = Number(header) * 1_000 || Math.max(Date.parse(header) - Date.now(), 0) || undefined;
  }
}

const UNREACHABLE = { status: 503, headers: new Headers() };

export function cloudAt(url: string): Cloud {
  return async (action, cluster, key) => {
    const request = { method: 'POST', headers: { 'idempotency-key': key } };
    const response = await fetch(`${url}/${action}/${encodeURIComponent(cluster)}`, request).catch((cause: unknown) => {
      throw new CloudError(UNREACHABLE, { cause });
    });
    await response.body?.cancel();
    if (!response.ok) throw new CloudError(response);
  };
}
