import { of } from 'rxjs';
import { backoff, juggleMap } from 'rxjs-juggle';
import { create } from './cloud.js';

const hosts$ = of('acme', 'globex', 'initech').pipe(
  juggleMap((customer, _, { signal }) => create(`${customer}-db`, signal), {
    maxConcurrent: 2,
    ordered: true,
    timeout: 10_000,
    retry: { count: 3, delay: backoff() },
  }),
);

await hosts$.forEach((host) => console.log(`ready: ${host}`));
