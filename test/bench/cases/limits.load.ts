// One load of the limits case. It tells its parent the time, peak heap and longest stall of each phase.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import pg from 'pg';
import { filter, firstValueFrom, lastValueFrom, take } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine } from 'rxjs-juggle/engine';
import { postgresStore } from 'rxjs-juggle/postgres';
import { sqliteStore } from 'rxjs-juggle/sqlite';

const [load = '', kind, place = ''] = process.argv.slice(2);
const COUNT = load === 'tiny' ? 100_000 : 64;
const INPUTS: Record<string, () => unknown> = {
  bytes: () => new Uint8Array(randomBytes(1_000_000)),
  rows: () => Array.from({ length: 25_000 }, (_, id) => ({ id, name: `customer ${id}`, ok: true })),
  tiny: () => ({ n: 1 }),
};

async function measure(phase: string, work: () => Promise<unknown>) {
  const start = performance.now();
  let [last, heap, stall] = [start, 0, 0];
  const sampling = setInterval(() => {
    stall = Math.max(stall, performance.now() - last);
    heap = Math.max(heap, process.memoryUsage().heapUsed);
    last = performance.now();
  }, 10);
  await work();
  const ms = performance.now() - start;
  await sleep(20);
  clearInterval(sampling);
  await new Promise((sent) => process.send?.({ phase, ms, heap, stall }, sent));
}

// The first step ends only once all have begun, so that all of them hold their input at once. They end one by one:
// what it costs to hand in 64 values in one turn of the event loop shows in the submits.
let [begun, allBegun] = [0, () => {}];
let previous = new Promise<void>((resolve) => (allBegun = resolve));
const echo = defineSaga('echo')
  .step('a', {
    execute: async ({ input }) => {
      if (++begun === COUNT) allBegun();
      await (previous = previous.then(() => sleep(1)));
      return input;
    },
  })
  .step('b', { execute: async ({ input }) => input });

const children = Array.from({ length: 300 }, (_, n) => n);
const waiting = defineSaga('waiting').each('e', {
  saga: defineSaga('child').waitFor('w'),
  items: () => children,
  maxConcurrent: children.length,
});

const store =
  kind === 'SQLite'
    ? sqliteStore(new Database(place))
    : postgresStore(new pg.Pool({ connectionString: place }), { schema: load });
const engine = createEngine({ sagas: [echo, waiting], store });
await engine.list();

// The execution has room for 33 of them, and refuses the others.
if (load === 'signals') {
  const { id } = await engine.submit('waiting', undefined);
  engine.work({ maxConcurrent: 1 }).subscribe();
  await firstValueFrom(engine.watch(id).pipe(filter(({ waitingFor }) => waitingFor !== undefined)));
  const value = randomBytes(500_000).toString('hex');
  await measure('signalling', () => Promise.allSettled(children.map((n) => engine.signal(id, `e/${n}/w`, value))));
  await measure('cancelling', () => engine.cancel(id).then(() => lastValueFrom(engine.watch(id))));
  process.exit();
}

const inputs = Array.from({ length: COUNT }, INPUTS[load]!);
await measure('submitting', () => Promise.all(inputs.splice(0).map((input) => engine.submit('echo', input))));

if (load !== 'tiny') {
  const events = engine.work({ maxConcurrent: COUNT });
  await measure('running', () =>
    lastValueFrom(
      events.pipe(
        filter(({ type }) => type === 'completed'),
        take(COUNT),
      ),
    ),
  );
}
process.exit();
