import fc from 'fast-check';
import { type Node, RATE, type Tree } from './trees.js';

/** What the random trees may hold. */
export interface Variety {
  /** Timeouts, which abandon a promise that does not listen. */
  timeouts?: boolean;
  /** Deadlines of sagas, which only a stored log shows. */
  deadlines?: boolean;
  rates?: boolean;
}

const oneIn = (n: number) => fc.nat(n - 1).map((it) => it === n - 1);
const seldom = <T>(arbitrary: fc.Arbitrary<T>, n: number) =>
  fc.tuple(oneIn(n), arbitrary).map(([present, value]) => (present ? value : undefined));
/** Some are short enough to be spent in a slot, and some are parked. */
const aSpan = fc.constantFrom(0, 5, 20, 700, 1_500, 4_000);
const aWork = (odds: number) =>
  fc.record({
    as: fc.constantFrom('plain', 'promise', 'deafPromise', 'observable'),
    ms: fc.constantFrom(1, 4, 7, 10, 30, 1_200),
    failures: seldom(fc.constantFrom(1, 9), odds),
  });

function aNode(depth: number, variety: Variety, isAlone: boolean): fc.Arbitrary<Node> {
  const policy = {
    timeout: variety.timeouts ? seldom(fc.constant(8), 12) : fc.constant(undefined),
    abortGrace: variety.timeouts ? fc.constantFrom(2, 5_000, 5_000) : fc.constant(5_000),
    retry: seldom(fc.record({ count: fc.integer({ min: 1, max: 2 }), delay: seldom(aSpan, 2) }), 2),
  };
  const rate = variety.rates ? { rate: seldom(fc.constant(RATE), 3) } : {};
  const common = { skipped: oneIn(12), weight: fc.nat(3) };
  const kind = <K extends string>(name: K) => ({ kind: fc.constant(name), ...common });

  const step = fc.record({
    ...kind('step'),
    ...policy,
    ...rate,
    execute: aWork(4),
    beforeExecute: seldom(aWork(12), 6),
    onComplete: seldom(aWork(12), 6),
    compensate: fc.option(aWork(10), { nil: undefined, freq: 8 }),
    compensateConfig: fc.record(policy),
    interruptible: oneIn(3),
    irreversible: isAlone ? oneIn(8) : fc.constant(false),
    failsIn: fc.subarray([0, 1, 2]),
  });
  const wait = fc.oneof(
    fc.record({ ...kind('sleep'), due: aSpan }),
    fc.record({
      ...kind('poll'),
      ...rate,
      readyAfter: aSpan,
      every: fc.constantFrom(300, 1_400),
      deadline: seldom(aSpan, 3),
    }),
    fc.record({ ...kind('waitFor'), signalAt: aSpan, deadline: seldom(aSpan, 2), fallback: fc.boolean() }),
  );
  const leaves = [
    { arbitrary: step, weight: 5 },
    { arbitrary: wait, weight: 2 },
  ];
  if (depth === 0) return fc.oneof(...leaves) as fc.Arbitrary<Node>;

  const [lone, crowded] = [aTree(depth - 1, variety, isAlone), aTree(depth - 1, variety, false)];
  const count = fc.constantFrom(0, 1, 2, 3, 3);
  const counts = (maxConcurrent: number[], maxFailures: number[]) => ({
    count,
    maxConcurrent: fc.constantFrom(...maxConcurrent),
    maxFailures: fc.constantFrom(...maxFailures),
  });
  const members = (lonely: boolean) =>
    fc
      .array(aNode(depth - 1, variety, lonely), { minLength: 2, maxLength: 3 })
      .map((nodes) => ({ stages: [stageOf(nodes, 'm')] }));
  const container = fc.oneof(
    { arbitrary: fc.record({ ...kind('race'), tree: members(false) }), weight: 4 },
    fc.record({ ...kind('switch'), tree: members(isAlone), chosen: fc.constantFrom('m0', 'm1') }),
    fc.record({ ...kind('child'), tree: lone }),
    fc.record({ ...kind('repeat'), tree: lone, count }),
    fc.record({ ...kind('each'), tree: lone, ...counts([1], [0]) }),
    { arbitrary: fc.record({ ...kind('each'), tree: crowded, ...counts([1, 2, 3], [0, 1, 1, 3]) }), weight: 3 },
  );
  return fc.oneof(...leaves, { arbitrary: container, weight: 7 }) as fc.Arbitrary<Node>;
}

const stageOf = (nodes: Node[], prefix: string) => Object.fromEntries(nodes.map((node, m) => [`${prefix}${m}`, node]));

/** Random trees of up to `depth` levels of containers. */
export function aTree(depth: number, variety: Variety, alone = true): fc.Arbitrary<Tree> {
  const single = aNode(depth, variety, alone).map((node) => [node]);
  const stage = fc.oneof(single, single, fc.array(aNode(depth, variety, false), { minLength: 2, maxLength: 3 }));
  return fc.record({
    stages: fc
      .array(stage, { minLength: 1, maxLength: 3 })
      .map((all) => all.map((nodes, s) => stageOf(nodes, 'abc'[s]!))),
    deadline: variety.deadlines ? seldom(fc.constantFrom(15, 1_000, 3_000), 10) : fc.constant(undefined),
    schema: seldom(fc.constantFrom('plain', 'promise'), 5),
  });
}
