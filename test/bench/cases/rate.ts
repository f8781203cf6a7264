// Executions behind one rate, on three worker processes and PostgreSQL. COUNT sets their number.
import { once } from 'node:events';
import { createEngine } from 'rxjs-juggle/engine';
import { startPostgres } from '../../support/postgres.js';
import { forkWorker, report } from '../harness.js';
import { rate, saga, storeAt } from './rate.shared.js';

const COUNT = Number(process.env.COUNT ?? 10_000);

const server = await startPostgres();
const engine = createEngine({ sagas: [saga], store: storeAt(server.url) });
for (let done = 0; done < COUNT; done += 500) {
  await engine.submitMany(Array.from({ length: 500 }, () => ({ saga: 'call' as const, input: undefined })));
}

const workers = [1, 2, 3].map(() => forkWorker('rate.worker', [server.url]));
const starts: number[] = [];
await new Promise<void>((resolve) => {
  const hear = (at: unknown) => typeof at === 'number' && starts.push(at) === COUNT && resolve();
  for (const worker of workers) worker.on('message', hear);
});
starts.sort((one, other) => one - other);

let [parks, swaps] = [0, 0];
for (const worker of workers) {
  worker.send('writes');
  const [writes] = await once(worker, 'message');
  [parks, swaps] = [parks + writes.parks, swaps + writes.swaps];
  worker.disconnect();
}
await server.stop();

// Each start is compared with the one `count` before it, which must be at least `per` earlier.
const gaps = starts.slice(rate.count).map((at, index) => at - starts[index]!);
const meanGap = gaps.reduce((sum, gap) => sum + gap) / gaps.length;
console.log(`\n${COUNT.toLocaleString('en')} executions behind a rate of ${rate.count} a second`);
report('of the rate used', (100 * rate.per) / meanGap, '%', { atLeast: 95 });
report('starts above the rate', gaps.filter((gap) => gap < rate.per).length, '', { atMost: 0 });
report('parks for each', parks / COUNT, '');
// Each park is followed by a claim.
report('writes for each: parks, claims and swaps', (2 * parks + swaps) / COUNT, '', { atMost: 3 });
