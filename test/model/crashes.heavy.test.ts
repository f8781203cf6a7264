import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { cancel } from '../../src/testing/store/calls.js';
import { World } from '../engine/world.js';
import { judge } from './laws.js';
import { aTree } from './randomTrees.js';
import { Stage } from './Stage.js';
import { recordOf } from './stored.js';
import {
  each,
  failing,
  flaky,
  flatten,
  isUnder,
  type Node,
  parentOf,
  pathsOf,
  race,
  step,
  takes,
  type Tree,
  treeOf,
} from './trees.js';

/** How a worker is stopped once its write number `after` is stored. Parking is a write too. */
interface Stop {
  readonly after: number;
  readonly how: 'kill' | 'close' | 'unsubscribe' | 'cutOff' | 'pause';
}

const LONG = 600_000;
const CONTAINERS = ['child', 'each', 'repeat', 'race', 'switch'];
const byName = (one: string, other: string) => one.localeCompare(other);

/** Runs execution `x` through one worker for each stop, and then through one that is left alone. */
async function play(tree: Tree, stops: readonly Stop[], cancelAfter = Infinity) {
  const world = new World();
  const stage = new Stage(tree);
  const boot = () => {
    const process = { scheduler: undefined as any, dead: false };
    const host = world.boot({}, ({ scheduler }) => ({ sagas: [stage.define(Object.assign(process, { scheduler }))] }));
    Object.defineProperty(process, 'dead', { get: () => host.dead });
    return host;
  };
  const { engine } = await boot().submit('x');
  const accepted: string[] = [];
  for (const { path, value, at } of stage.signals) {
    const refused = (error: Error) => expect(error.name).toBe('ConflictError');
    world.clock.schedule(() => void engine.signal('x', path, value).then(() => accepted.push(path), refused), at);
  }
  let [writes, stored, ended] = [0, 1, false];
  let storyAtCancel: number | undefined;

  let storyAtPause: number | undefined;
  const pause = async () => {
    await world.store.configure({ type: 'pause', saga: 'job', paused: true });
    storyAtPause = stage.story.length;
  };
  /** Once a pause is stored, no step, wait, retry or compensation starts until it ends. */
  const sitOutPause = async () => {
    await world.run(2_500);
    const starts = stage.story.slice(storyAtPause).filter(({ type }) => /^(step|retry|compensation)Started/.test(type));
    expect(starts.filter(({ kind }) => !CONTAINERS.includes(kind))).toEqual([]);
    storyAtPause = undefined;
    await world.store.configure({ type: 'pause', saga: 'job', paused: false });
  };

  const run = async (stop?: Stop) => {
    const host = boot();
    const worker = host.work();
    const stopAt = writes + (stop?.after ?? Infinity);
    host.intercept = async (operation, call, [items]) => {
      const answer = await call();
      if ((operation !== 'append' && operation !== 'park') || answer[0] !== 'ok') return answer;
      const [write] = items;
      if (operation === 'append' && write.expectedSeq >= stored) {
        stage.story.push(...write.records.map(recordOf));
        stored = write.expectedSeq + write.records.length;
        ended = write.summary.finishedAt !== undefined;
      }
      if (++writes === cancelAfter && (await cancel(world.store, 'x')) === 'ok') storyAtCancel = stage.story.length;
      if (writes !== stopAt || !stop) return answer;
      if (stop.how === 'kill') host.kill();
      else if (stop.how === 'pause') await pause();
      else if (stop.how === 'cutOff') host.cutOff();
      else void host.sleep(5).then(worker[stop.how]);
      return answer;
    };
    await world.run(LONG, () => ended || writes >= stopAt);
    await world.run(stop ? 5 : 0);
    if (storyAtPause !== undefined) await sitOutPause();
  };
  for (const stop of stops) if (!ended) await run(stop);
  await run();

  const { story } = stage;
  const { verdict, outputs, winners, held } = judge(tree, story, { interrupted: stops.length > 0 });
  const x = (await engine.get('x'))!;
  expect(x.reason ?? x.status).toBe(verdict);
  if (outputs) expect(x.outputs).toEqual(outputs);

  // Once a cancel is stored, nothing starts but a container, which does nothing by itself.
  const afterCancel = story.slice(storyAtCancel ?? story.length);
  const isUndoing = (it: any) =>
    story.slice(0, story.indexOf(it)).some(({ type, step }) => type === 'compensationStarted' && step === it.step);
  const starts = afterCancel.filter((it) => /^(step|retry)Started|^completed/.test(it.type) && !isUndoing(it));
  expect(starts.filter(({ kind }) => !CONTAINERS.includes(kind))).toEqual([]);

  // A signal that was accepted beats the deadline, but for one that came after it, for a `resume`.
  const missed = story.filter((it) => it.error?.name === 'DeadlineError' || /^fallback/.test(it.output));
  if (!story.some((it) => it.irreversible || it.hold))
    expect(missed.filter(({ step }) => accepted.includes(step))).toEqual([]);

  // A signal that was accepted for a member wins its race, unless another came first or the execution had stopped.
  for (const [path, winner] of winners) {
    const first = accepted.find(
      (it) => parentOf(it) === path && story.some((record) => record.step === it && record.type === 'stepWaiting'),
    );
    const stopped = story.find((record) => record.step === first && record.type === 'stepFailed')?.error.message;
    if (first && (!stopped || stopped.includes(`"${winner}" won`))) expect(winner).toBe(first);
  }

  /** Mends every callback, sends the signals that were refused, and resumes until that has taken effect. */
  const resume = async (cancelFirst: boolean) => {
    stage.mended = true;
    if (cancelFirst) await engine.cancel('x');
    for (let tries = 0; tries < 20 && (await engine.get('x'))!.status === 'stuck'; tries++) {
      ended = false;
      await engine.resume('x');
      await world.run(LONG, () => ended);
    }
    return (await engine.get('x'))!;
  };
  return { x, story, writes, verdict, held, resume };
}

const poll: Node = { kind: 'poll', readyAfter: 3_000, every: 2_000, deadline: 60_000 };

const SAGAS: Record<string, [Tree, string]> = {
  'steps in a row': [
    treeOf({ a: step() }, { b: takes(10) }, { c: step({ skipped: true }) }, { d: step() }),
    'completed',
  ],
  'a group with retries': [
    treeOf({ a: flaky(1, 1) }, { b: flaky(2, 2), c: takes(20), d: takes(50, { interruptible: true }) }, { e: step() }),
    'completed',
  ],
  'a group in which a member fails': [
    treeOf({ a: takes(10), b: step({ execute: { ms: 20, failures: 9 } }), c: takes(40) }, { d: step() }),
    'failed',
  ],
  'retries that run out beside a sibling’s': [
    treeOf(
      { a: step({ compensate: { ms: 10 } }) },
      { b: flaky(9, 1), c: flaky(9, 5), d: takes(90, { interruptible: true }) },
    ),
    'failed',
  ],
  'a compensation that fails': [
    treeOf(
      { a: step() },
      { b: step({ compensate: { failures: 9 }, compensateConfig: { retry: { count: 1 } } }) },
      { c: failing() },
    ),
    'stuck',
  ],
  'an irreversible step': [
    treeOf({ a: step() }, { b: takes(10, { irreversible: true }) }, { c: flaky(1, 1) }),
    'completed',
  ],
  'waits and a long retry delay': [
    treeOf(
      { a: flaky(1, 1, 5_000) },
      { b: { kind: 'sleep', due: 5_000 }, c: poll },
      { d: { kind: 'waitFor', signalAt: 30_000 } },
    ),
    'completed',
  ],
  'a missed deadline': [treeOf({ a: step() }, { b: { kind: 'waitFor', signalAt: LONG, deadline: 5_000 } }), 'failed'],
  'a race with a late loser and one that is stopped': [
    treeOf(
      { a: race({ b: takes(10), c: takes(30), d: { kind: 'child', tree: treeOf({ e: step() }, { f: poll }) } }) },
      { g: failing() },
    ),
    'failed',
  ],
  'a signal that races a sleep and a poll, after an irreversible step': [
    treeOf(
      { a: step({ irreversible: true }) },
      {
        b: race({
          c: { kind: 'waitFor', signalAt: 2_500 },
          d: { kind: 'sleep', due: 2_600 },
          e: poll,
          f: flaky(9, 9, 2_000),
        }),
      },
    ),
    'completed',
  ],
  'a race whose loser cannot be undone': [
    treeOf({ a: step() }, { b: race({ c: step(), d: takes(10, { compensate: { failures: 9 } }) }) }),
    'stuck',
  ],
  'a failure that holds, beside a wait and a retry': [
    {
      ...treeOf({ a: step() }, { b: step({ execute: { ms: 20, failures: 9 } }), c: poll, d: flaky(9, 9) }),
      onFailure: 'hold',
    },
    'stuck',
  ],
  'a switch': [
    treeOf({ a: { kind: 'switch', chosen: 'c', tree: treeOf({ b: failing(), c: takes(10) }) } }, { d: step() }),
    'completed',
  ],
  'an each whose last child fails': [
    treeOf({ a: each(treeOf({ b: takes(10) }, { c: failing({ failsIn: [2] }) }), 2) }),
    'failed',
  ],
  'an each that tolerates a failure': [
    treeOf({ a: each(treeOf({ b: takes(10) }, { c: failing({ failsIn: [1] }) }), 2, 1) }, { d: step() }),
    'completed',
  ],
};

describe.each(Object.entries(SAGAS))('a saga of %s', (_, [tree, status]) => {
  async function countWrites(cancelAfter?: number) {
    const { writes } = await play(tree, [], cancelAfter);
    expect(writes).toBeGreaterThan(1);
    return writes;
  }

  it.each(['kill', 'close', 'unsubscribe', 'cutOff', 'pause'] as const)(
    `ends ${status} after %s at any write`,
    async (how) => {
      for (let after = await countWrites(); after > 0; after--) {
        expect((await play(tree, [{ after, how }])).x.status).toBe(status);
      }
    },
  );

  it(`ends ${status} when every worker dies at its first write`, async () => {
    expect((await play(tree, Array(40).fill({ after: 1, how: 'kill' }))).x.status).toBe(status);
  });

  it('keeps every law after a cancel at any write and a crash at any write', async () => {
    for (let cancelAfter = await countWrites(); cancelAfter > 0; cancelAfter--) {
      for (let after = await countWrites(cancelAfter); after > 0; after--) {
        await play(tree, [{ after, how: 'kill' }], cancelAfter);
      }
    }
  });
});

describe.each([0, 1, 2])('any tree of %i levels', (depth) => {
  const tree = aTree(depth, { deadlines: true, rates: true });
  const holding = tree.map((it): Tree => ({ ...it, onFailure: 'hold' }));
  const aCancel = fc.option(fc.nat(15), { nil: Infinity, freq: 2 });
  const runs = (numRuns: number) => ({
    endOnFailure: true,
    seed: Number(process.env.SEED ?? 4),
    numRuns: Number(process.env.RUNS ?? numRuns),
  });

  it('keeps every law under any series of stops and a cancel', async () => {
    const aStop = fc.record({
      after: fc.integer({ min: 1, max: 5 }),
      how: fc.constantFrom('kill', 'close', 'unsubscribe', 'cutOff', 'pause'),
    });
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(tree, holding),
        fc.array(aStop, { maxLength: 4 }),
        aCancel,
        async (...given) => void (await play(...given)),
      ),
      runs(100),
    );
  });

  it('keeps every law with a crash after every write', async () => {
    const kills = Array(150).fill({ after: 1, how: 'kill' });
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(tree, holding),
        aCancel,
        async (it, cancelAfter) => void (await play(it, kills, cancelAfter)),
      ),
      runs(40),
    );
  });

  it('once it is mended and resumed, completes or has undone every step that started', async () => {
    let resumed = 0;
    await fc.assert(
      fc.asyncProperty(fc.oneof(tree, holding), fc.boolean(), async (it, wantsCancel) => {
        const { x, story, resume, held } = await play(it, []);
        if (x.status !== 'stuck') return;
        resumed++;
        const cancels = wantsCancel && x.reason === 'held';
        const { status, steps } = await resume(cancels);
        const forwardOnly = (held && !cancels) || story.some((record) => record.irreversible);
        expect(status).toBe(forwardOnly ? 'completed' : cancels ? 'cancelled' : 'failed');

        const stepsOf = (type: string) => story.filter((record) => record.type === type).map((record) => record.step);
        const [completed, undone] = [stepsOf('stepCompleted'), stepsOf('compensationCompleted')];
        expect([new Set(completed).size, new Set(undone).size]).toEqual([completed.length, undone.length]);
        const owed = pathsOf(it).filter(
          ([path, node]: any) => node.compensate && stepsOf('stepStarted').includes(path),
        );
        const failedItems = stepsOf('stepFailed').filter((path) => /\/\d$/.test(path) && !completed.includes(path));
        const races = pathsOf(it).flatMap(([path, { kind }]) => (kind === 'race' ? path : []));
        const winnerOf = (path: string) => flatten(steps).find((node) => node.path === path)?.winner;
        const hasLost = (path: string) =>
          races.some(
            (one) => isUnder(path, one) && winnerOf(one) && !`${path}/`.startsWith(`${one}/${winnerOf(one)}/`),
          );
        const isOwed = (path: string) =>
          !forwardOnly || hasLost(path) || failedItems.some((item) => isUnder(path, item));
        expect(undone.sort(byName)).toEqual(
          owed
            .map(([path]) => path)
            .filter(isOwed)
            .sort(byName),
        );
      }),
      runs(150),
    );
    expect(resumed).toBeGreaterThan(0);
  });
});
