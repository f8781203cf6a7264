type HeaderValues = Readonly<Record<string, string>>;

/** A response that no cache keeps, since it depends on who asks, and whose type no browser guesses. */
export function respond(body: string | ReadableStream | null, status: number, headers: HeaderValues = {}): Response {
  return new Response(body, {
    status,
    headers: { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff', ...headers },
  });
}

export function json(body: object, status = 200, headers: HeaderValues = {}): Response {
  return respond(JSON.stringify(body), status, { 'content-type': 'application/json', ...headers });
}

/** The header that leads to an execution. */
export function locationOf(base: string, id: string): HeaderValues {
  return { location: `${base}/executions/${encodeURIComponent(id)}` };
}
