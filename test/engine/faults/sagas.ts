import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { defineSaga } from 'rxjs-juggle';
import { defineTrees } from './forest.js';

/** One line of the journal that all workers append to: an effect outside the store, or a worker's event. */
export interface Entry {
  readonly worker: number;
  readonly id: string;
  readonly type: string;
  readonly step?: string;
  /** What a compensation was given, the time of a tick or a rated call, an ending, or the path of a tree's callback. */
  readonly output?: unknown;
}

export interface Order {
  /** Whether the last step fails. */
  readonly fails?: boolean;
  /** Step `b` waits until this file exists. */
  readonly gate?: string;
}

export const RATE = { name: 'soak', count: 4, per: 100 };

export const STAGES = [['a'], ['b', 'c'], ['d']];

/** Sagas whose steps tell `record` when they begin and end. Each step returns the id of its process. */
export function defineSagas(record: (entry: Omit<Entry, 'worker'>) => void = () => {}) {
  const step = (name: string, ms: number, finish?: (context: any) => unknown) => ({
    async execute(context: any) {
      const { executionId: id, signal } = context;
      record({ id, type: 'do', step: name });
      await delay(ms, undefined, { signal });
      await finish?.(context);
      record({ id, type: 'done', step: name });
      return process.pid;
    },
    async compensate({ executionId: id, signal, output }: any) {
      record({ id, type: 'undo', step: name, output });
      await delay(ms, undefined, { signal });
      record({ id, type: 'undone', step: name });
    },
  });
  const failIf = (fails: (context: any) => unknown) => (context: any) => {
    if (fails(context)) throw new Error('boom');
  };
  const awaitGate = async ({ input: { gate }, signal }: any) => {
    while (gate && !existsSync(gate)) await delay(10, undefined, { signal });
  };
  const firstAttempt = failIf(({ attempt }) => attempt === 1);
  const doomed = failIf(({ input }) => input.fails);

  const order = defineSaga('order')
    .input<Order>()
    .step('a', step('a', 5))
    .parallel((group) =>
      group
        .step('b', step('b', 40, awaitGate))
        .step('c', { ...step('c', 3, firstAttempt), retry: { count: 1, delay: 5 } }),
    )
    .step('d', step('d', 5, doomed));

  let long: any = defineSaga('long');
  for (let n = 1; n <= 150; n++) long = long.step(`s${n}`, step(`s${n}`, 0));

  const metered = defineSaga('metered').step('hold', {
    async execute({ executionId: id }) {
      record({ id, type: 'enter' });
      await delay(30);
      record({ id, type: 'exit' });
    },
  });
  const rated = defineSaga('rated').step('call', {
    execute: ({ executionId: id }) => record({ id, type: 'rated', output: Date.now() }),
    rate: RATE,
  });
  const tick = defineSaga('tick').step('note', {
    execute: ({ executionId: id, scheduledAt }) => record({ id, type: 'tick', output: scheduledAt }),
  });
  return [order, long, metered, rated, tick, ...defineTrees(record)];
}
