import fc from 'fast-check';
import { from, map, merge, of, Subject, takeUntil, timer } from 'rxjs';
import { runSaga, toExecutions } from 'rxjs-juggle';
import { expect, it } from 'vitest';
import { World } from '../engine/world.js';
import { judge } from './laws.js';
import { aTree } from './randomTrees.js';
import { Stage } from './Stage.js';
import { flatten, pathsOf, type Tree } from './trees.js';

const aStop = fc.option(
  fc.record({
    how: fc.constantFrom('cancel', 'unsubscribe'),
    when: fc.oneof(fc.record({ time: fc.constantFrom(0, 3, 8, 25, 900, 2_000) }), fc.record({ event: fc.nat(40) })),
  }),
  { nil: undefined, freq: 2 },
);

async function play(tree: Tree, stop: any) {
  const world = new World();
  const { clock: scheduler } = world;
  const stage = new Stage(tree);
  const stops = { cancel: new Subject<void>(), unsubscribe: new Subject<void>() };
  let seen = 0;
  const hear = (event: any) => {
    stage.story.push(event);
    if (seen++ === stop?.when.event) stops[stop.how].next();
  };
  const signals = () => merge(...stage.signals.map((signal) => timer(signal.at, scheduler).pipe(map(() => signal))));

  of('i')
    .pipe(
      runSaga(stage.define({ scheduler }), { scheduler, signals, cancel: stops.cancel, afterUnsubscribe: hear }),
      takeUntil(stops.unsubscribe),
    )
    .subscribe(hear);
  if (stop?.when.time !== undefined) scheduler.schedule(() => stops[stop.how].next(), stop.when.time);
  await world.run(1_000_000);
  expect(scheduler.actions).toEqual([]);
  return stage.story;
}

it.each([0, 1, 2])('a tree of %i levels keeps every law in memory, whenever it is stopped', async (depth) => {
  const verdicts = new Set<string>();
  const property = fc.asyncProperty(aTree(depth, { timeouts: true, rates: true }), aStop, async (tree, stop) => {
    const story = await play(tree, stop);
    const { verdict, outputs, tolerated, winners } = judge(tree, story);
    verdicts.add(verdict).add(tolerated.size > 0 ? 'tolerated' : verdict);
    if (winners.size > 0) verdicts.add('won');

    const events = story.filter((it) => 'percent' in it);
    let snapshot: any;
    from(events)
      .pipe(toExecutions())
      .subscribe((it) => (snapshot = it));
    expect(snapshot.status).toBe(events.at(-1).type);
    if (outputs) expect([events.at(-1).outputs, snapshot.outputs]).toEqual([outputs, outputs]);
    const kinds = new Map(pathsOf(tree).map(([path, { kind }]) => [path, kind]));
    for (const { path, kind, status } of flatten(snapshot.steps)) {
      expect(kind).toBe(kinds.get(path));
      expect(['running', 'waiting', 'compensating']).not.toContain(status);
    }
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 300) });

  const all = [
    'abandoned',
    'cancelled',
    'compensationFailed',
    'completed',
    'failed',
    'irreversible',
    'tolerated',
    'won',
  ];
  expect([...verdicts].sort()).toEqual(depth > 0 ? all : all.slice(0, -2));
});
