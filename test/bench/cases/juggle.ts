// What juggleMap and juggleFrom cost when the work itself costs nothing.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { pMapIterable } from 'p-map';
import PQueue from 'p-queue';
import { mergeMap, type OperatorFunction, Subject } from 'rxjs';
import { juggleFrom, juggleMap } from 'rxjs-juggle';
import { compare } from '../harness.js';

const concurrency = 64;
const empty = async (input: number) => input;

/** Hands in `total` inputs: `ahead` of them at first, and then one for each that is done. */
function feed(total: number, ahead: number, connect: (done: () => void) => (input: number) => void): Promise<void> {
  return new Promise((resolve) => {
    let [sent, finished] = [0, 0];
    const send = connect(() => {
      if (sent < total) send(sent++);
      if (++finished === total) resolve();
    });
    while (sent < ahead) send(sent++);
  });
}

const through = (operator: OperatorFunction<number, number>) => (done: () => void) => {
  const source = new Subject<number>();
  source.pipe(operator).subscribe(done);
  return (input: number) => source.next(input);
};

function queued(done: () => void) {
  const queue = new PQueue({ concurrency });
  return (input: number) => void queue.add(() => empty(input)).then(done);
}

const TOTAL = 100_000;
for (const waiters of [64, 50_000]) {
  await compare(`100,000 empty async inputs, 64 at once, with ${waiters.toLocaleString('en')} waiting`, {
    contenders: {
      juggleMap: () => feed(TOTAL, concurrency + waiters, through(juggleMap(empty, concurrency))),
      mergeMap: () => feed(TOTAL, concurrency + waiters, through(mergeMap(empty, concurrency))),
      'p-queue': () => feed(TOTAL, concurrency + waiters, queued),
    },
    count: TOTAL,
    unit: 'inputs',
    targets: { mergeMap: 1, 'p-queue': 2 },
    rounds: waiters > 64 ? 3 : 9,
  });
}

async function* rows() {
  for (let row = 0; row < TOTAL; row++) yield row;
}

async function drain(results: AsyncIterable<number>) {
  let next = 0;
  for await (const result of results) assert(result === next++);
  assert.equal(next, TOTAL);
}

await compare('100,000 rows of an async generator, 64 at once, with results in order', {
  contenders: {
    async juggleFrom() {
      let next = 0;
      const results = juggleFrom(rows(), empty, { maxConcurrent: concurrency, ordered: true });
      await results.forEach((result) => assert(result === next++));
      assert.equal(next, TOTAL);
    },
    pMapIterable: () => drain(pMapIterable(rows(), empty, { concurrency })),
    'Readable.map': () => drain(Readable.from(rows()).map(empty, { concurrency })),
  },
  count: TOTAL,
  unit: 'rows',
  targets: { pMapIterable: 1, 'Readable.map': 1 },
  rounds: 5,
});
