// Sagas that wait and fan out, for real workers. The model judges their logs, and the journal shows what was called.
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { asyncScheduler } from 'rxjs';
import { read } from '../../../src/testing/store/calls.js';
import { judge } from '../../model/laws.js';
import { Stage } from '../../model/Stage.js';
import { recordOf } from '../../model/stored.js';
import { each, failing, flaky, type Node, race, step, takes, type Tree, treeOf } from '../../model/trees.js';
import type { Fleet } from './Fleet.js';
import type { Entry } from './sagas.js';

/** Long enough to be parked. */
const PARKED = 1_200;
const sleep: Node = { kind: 'sleep', due: PARKED };
const poll: Node = { kind: 'poll', readyAfter: 50, every: PARKED };
const approval = (deadline?: number): Node => ({ kind: 'waitFor', signalAt: 0, deadline });

const TREES = {
  replicas: treeOf({ all: each(treeOf({ create: takes(10) }, { ready: poll }), 2) }, { soak: sleep }, { end: step() }),
  tolerant: treeOf(
    { all: each(treeOf({ a: takes(10) }, { b: failing({ failsIn: [1] }) }), 3, 1), retried: flaky(1, 1, PARKED) },
    { end: step() },
  ),
  doomed: treeOf(
    { first: takes(5) },
    { all: each(treeOf({ a: takes(10), nap: sleep }, { b: failing({ failsIn: [2] }) }), 2) },
  ),
  rivals: treeOf(
    {
      first: race({
        quick: takes(5),
        slow: takes(30),
        nested: { kind: 'child', tree: treeOf({ a: step() }, { poll }) },
      }),
    },
    { plan: { kind: 'switch', chosen: 'b', tree: treeOf({ a: failing(), b: takes(5) }) } },
  ),
  contested: treeOf({ first: race({ ok: approval(), late: sleep, busy: flaky(9, 9, PARKED) }) }),
  /** These three race a signal with parking, with a parked deadline, and with one that is waited for in a slot. */
  patient: treeOf({ a: step() }, { ok: approval() }),
  parked: treeOf({ a: step() }, { ok: approval(PARKED) }),
  hasty: treeOf({ a: step() }, { ok: approval(150) }),
} satisfies Record<string, Tree>;

export type TreeName = keyof typeof TREES;
export const TREE_NAMES = Object.keys(TREES) as TreeName[];

export function defineTrees(record: (entry: Omit<Entry, 'worker'>) => void) {
  return Object.entries(TREES).map(([name, tree]) =>
    new Stage(tree, name, ({ callback, step: path, context }) =>
      record({ id: context.executionId, type: callback, output: path }),
    ).define({ scheduler: asyncScheduler }),
  );
}

/** Submits trees, signals and cancels them, and keeps what each call answered. */
export class Forest {
  readonly #trees = new Map<string, { name: TreeName; signalled?: boolean; cancelled?: boolean }>();

  constructor(readonly fleet: Fleet) {}

  async plant(name: TreeName) {
    const { id } = await this.fleet.engine.submit(name, undefined);
    this.#trees.set(id, { name });
    return id;
  }

  async signal(id: string) {
    const tree = this.#trees.get(id)!;
    const [signal] = new Stage(TREES[tree.name]).signals;
    if (signal) tree.signalled = await answerOf(this.fleet.engine.signal(id, signal.path, signal.value));
  }

  async cancel(id: string) {
    this.#trees.get(id)!.cancelled = await answerOf(this.fleet.engine.cancel(id));
  }

  /** Submits a tree, and `after` so many milliseconds signals it, or cancels it. */
  async grow(name: TreeName, after: number, cancels: boolean) {
    const id = await this.plant(name);
    await delay(after);
    await (cancels ? this.cancel(id) : this.signal(id));
  }

  /** Throws unless each tree has ended lawfully, and as the answers to its calls promised. It counts the endings. */
  async audit() {
    const journal = this.fleet.journal();
    const tally: Record<string, number> = {};
    for (const [id, { name, signalled, cancelled }] of this.#trees) {
      const { records } = (await read(this.fleet.database.store, id))!;
      // A crash loop, which was resumed, is no part of the saga.
      const story = records.map(recordOf).filter(({ type }) => type !== 'stuck' && type !== 'resumed');
      const { verdict, winners } = judge(TREES[name], story, { interrupted: true, slack: 5_000 });
      tally[verdict] = (tally[verdict] ?? 0) + 1;
      if (cancelled) assert.notEqual(verdict, 'completed', `${id} was cancelled`);
      else if (name === 'contested') assert.equal(winners.get('first') === 'first/ok', !!signalled, `${id}'s signal`);
      else if (signalled !== undefined) assert.equal(verdict, signalled ? 'completed' : 'failed', `${id}'s signal`);

      const called = (type: string) =>
        new Set(journal.filter((it) => it.id === id && it.type === type).map((it) => it.output));
      const stored = (type: string) => new Set(story.filter((it) => it.type === type && !it.kind).map((it) => it.step));
      assert.deepEqual(called('execute'), stored('stepStarted'), `${id} ran other steps than its log says`);
      assert.deepEqual(
        called('compensate'),
        stored('compensationCompleted'),
        `${id} undid other steps than its log says`,
      );
    }
    return tally;
  }
}

/** Whether a call was taken, or was a conflict. */
function answerOf(call: Promise<unknown>) {
  return call.then(
    () => true,
    (error: Error) => (assert.equal(error.name, 'ConflictError', error), false),
  );
}
