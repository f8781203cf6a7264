// What one event costs in a large execution, against one that is a tenth of its size. It is CPU time, in memory.
import assert from 'node:assert/strict';
import { defineSaga, type Saga } from 'rxjs-juggle';
import { createApi } from 'rxjs-juggle/http';
import { testEngine } from 'rxjs-juggle/testing';
import { median, report } from '../harness.js';

const WAIT = 5_000;
const TURNS = 20;
const ROUNDS = 7;
const URL_OF_X = 'http://bench.test/executions/x';

/** An execution that has been brought to a size, and what is done to it again and again. */
type Grown = (size: number) => Promise<(turn: number) => Promise<unknown>>;

async function begin(saga: Saga) {
  const { engine, advance } = testEngine({ sagas: [saga] });
  await engine.submit('job', undefined, { id: 'x' });
  await advance();
  return { engine, advance };
}

const waitingChildren = (size: number) =>
  begin(
    defineSaga('job').each('e', {
      saga: defineSaga('child').waitFor('w', { deadline: 1e9 }),
      items: () => Array.from({ length: size }, (_, n) => n),
      maxConcurrent: size,
    }),
  );

const afterWaits = (saga: Saga) => async (size: number) => {
  const { advance } = await begin(saga);
  await advance(size * WAIT);
  return () => advance(WAIT);
};

const refuse = () => {
  throw new Error('not yet');
};

type Case = [small: number, large: number, grown: Grown];

const overHttp = (status: number, requestOf: (turn: number) => Request): Case => [
  1_000,
  10_000,
  async (size) => {
    const { engine } = await waitingChildren(size);
    const api = createApi(engine, { authorize: ({ headers }) => !headers.has('refuse'), actions: ['signal'] });
    return async (turn) => assert.equal((await api.fetch(requestOf(turn))).status, status);
  },
];

const cases: Record<string, Case> = {
  'a signal among waiting children, with its wake': [
    1_000,
    10_000,
    async (size) => {
      const { engine, advance } = await waitingChildren(size);
      return async (turn) => {
        await engine.signal('x', `e/${turn}/w`);
        await advance();
        assert.equal((await engine.list()).executions[0]?.waitingFor?.[0], `e/${turn + 1}/w`);
      };
    },
  ],
  'a parked round of a repeat': [
    400,
    4_000,
    afterWaits(defineSaga('job').repeat('r', { saga: defineSaga('round').sleep('s', { due: WAIT }), next: () => 1 })),
  ],
  'a parked retry': [400, 4_000, afterWaits(defineSaga('job').step('a', { execute: refuse, retry: { delay: WAIT } }))],
  'over HTTP, a request that is refused': overHttp(403, () => new Request(URL_OF_X, { headers: { refuse: 'me' } })),
  'over HTTP, one event of the history': overHttp(200, () => new Request(`${URL_OF_X}/history?limit=1`)),
  'over HTTP, a signal': overHttp(202, (turn) => {
    const body = JSON.stringify({ path: `e/${turn}/w` });
    return new Request(`${URL_OF_X}/signal`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  }),
};

async function cpuOf(event: (turn: number) => Promise<unknown>, round: number): Promise<number> {
  const before = process.cpuUsage();
  for (let turn = 0; turn < TURNS; turn++) await event(round * TURNS + turn);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1_000 / TURNS;
}

console.log('\nAt ten times the size');
for (const [name, [few, many, grown]] of Object.entries(cases)) {
  const events = [await grown(few), await grown(many)];
  const times: number[][] = [[], []];
  // The first round reads the whole log.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, event] of events.entries()) times[index]!.push(await cpuOf(event, round));
  }
  const [small = NaN, large = NaN] = times.map((all) => median(all.slice(1)));
  report(`${name} (${small.toFixed(2)} ms)`, large / small, 'times', { atMost: 2 });
}
