import { firstValueFrom, filter, forkJoin, lastValueFrom } from 'rxjs';
import { expect, it } from 'vitest';
import { createClient } from '../../docs/examples/polite-client.js';
import { numbers } from '../support/timeline.js';
import { serve } from './loopback.js';

const COOL_DOWN = 150;

it('sends nothing during a ban, only probes during an outage, and gets every answer in the end', async () => {
  // The first four requests are banned, the next nine find the server down, and the rest are answered.
  const arrivals: number[] = [];
  const site = await serve((request, response) => {
    const count = arrivals.push(performance.now());
    if (count <= 4) response.writeHead(429, { 'Retry-After': '1' }).end();
    else if (count <= 13) request.socket.destroy();
    else response.end(request.url);
  });
  const { get, limiter } = createClient(site, COOL_DOWN);
  const paths = numbers(10).map((n) => `/${n}`);
  const answers = lastValueFrom(forkJoin(paths.map(get)));
  await firstValueFrom(limiter.state.pipe(filter(({ heldBy }) => heldBy === 'breaker')));

  expect(await answers).toEqual(paths);
  expect(arrivals).toHaveLength(13 + paths.length);
  expect(arrivals[4]! - arrivals[0]!).toBeGreaterThanOrEqual(1_000);
  // Four set out after the ban, and two more in the slots of the first two failures. Each later one is a probe.
  for (const probe of [11, 12, 13]) expect(arrivals[probe]! - arrivals[probe - 1]!).toBeGreaterThanOrEqual(COOL_DOWN);
  expect(arrivals[10]! - arrivals[6]!).toBeGreaterThanOrEqual(COOL_DOWN);
});

it('neither retries a 404 nor takes it for an outage', async () => {
  let requests = 0;
  const site = await serve((_, response) => (requests++, response.writeHead(404).end()));
  const { get } = createClient(site);
  for (const _ of numbers(5)) await expect(lastValueFrom(get('/'))).rejects.toThrow('HTTP 404');
  expect(requests).toBe(5);
});
