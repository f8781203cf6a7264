// What the self-tuning is judged on, each with its targets. Times are virtual milliseconds.
import { adaptiveLimit } from 'rxjs-juggle';
import type { Target } from '../harness.js';
import { between, changeAt, exactly, exponential, logNormal, pareto, sum, times, uneven } from './durations.js';
import { CEILING, type Service, simulateService } from './service.js';
import { simulateSource, type Source } from './source.js';

export interface Workload {
  /** Its figures with the tuning under test, or else with the defaults and a limit of `CEILING`. */
  run: (seed: number, tuned: boolean) => Record<string, unknown>;
  targets: Record<string, Target>;
}

/** The mean of each figure that has a target. */
export function meansOf({ run, targets }: Workload, seeds: readonly number[], tuned = true): Record<string, number> {
  const runs = seeds.map((seed) => run(seed, tuned));
  const meanOf = (figure: string) => sum(runs.map((figures) => figures[figure] as number)) / seeds.length;
  return Object.fromEntries(Object.keys(targets).map((figure) => [figure, meanOf(figure)]));
}

const SOURCE: Source = { workers: 1, slots: 50, size: 10, pull: exactly(20), task: uneven, from: 2e3, to: 20e3 };
const source = (changes: Partial<Source>, targets: Workload['targets']): Workload => ({
  run: (seed, tuned) =>
    simulateSource({ ...SOURCE, ...changes }, tuned ? { prefetch: 'auto', maxConcurrentPulls: 16 } : {}, seed),
  targets,
});
const busy = (atLeast: number, waiting?: number) => ({ busy: { atLeast }, waiting: { atMost: waiting } });
const fewPulls = { pullsPerTask: { atMost: 0.13 } };
const TINY = { slots: 10, size: 100, pull: exactly(200), task: exponential(5) };
const minutes = between(30e3, 90e3);

/** Every `gap`, just enough tasks for all the slots of four workers. */
const bursts = (gap: number): Partial<Source> => ({
  workers: 4,
  slots: 10,
  task: between(0.09 * gap, 0.11 * gap),
  arrivals: () => [40, gap],
  from: gap,
  to: 20 * gap,
});

/** One task about every 2 s, and after 120 s a flood. */
const trickleThenFlood: Source['arrivals'] = (world) =>
  world.now() < 120e3 ? [1, Math.min(exponential(2e3)(world, 0), 120e3 - world.now())] : [2e3, Infinity];

export const sources: Record<string, Workload> = {
  bench: source({}, { ...busy(98, 6), ...fewPulls }),
  queue: source({ asQueue: true, task: ({ random }) => (random() < 0.1 ? 300 : 10) }, { ...busy(98, 7), ...fewPulls }),
  tiny: source({ ...TINY, from: 3e3, to: 15e3 }, busy(97, 70)),
  long: source({ pull: exactly(5), task: minutes, from: 100e3, to: 1_800e3 }, busy(99.9, 0.1)),
  heavyTail: source({ task: pareto(20, 1.3), to: 40e3 }, busy(97, 4)),
  jitter: source({ pull: logNormal(20, 1) }, busy(97, 11)),
  pullsSlow: source({ pull: changeAt(5e3, exactly(20), exactly(100)), from: 5e3 }, busy(97, 15)),
  serialSource: source({ serial: true }, busy(59.9, 0.1)),
  shortToLong: source({ task: changeAt(5e3, uneven, minutes), from: 5e3, to: 305e3 }, busy(99, 2)),
  tinyToLong: source(
    { ...TINY, task: changeAt(10e3, exponential(5), minutes), from: 20e3, to: 320e3 },
    { busy: { atLeast: 99 }, mostWaiting: { atMost: 0 } },
  ),
  tinyToSlower: source(
    { ...TINY, task: changeAt(10e3, exponential(5), exponential(2e3)), from: 20e3, to: 80e3 },
    busy(95, 4),
  ),
  longToShort: source({ task: changeAt(60e3, between(5e3, 15e3), uneven), from: 75e3, to: 90e3 }, busy(98, 6)),
  trickle: source(
    { task: between(500, 1_500), arrivals: trickleThenFlood, from: 120e3, to: 130e3 },
    { busy: { atLeast: 97 }, mostWaiting: { atMost: 3 } },
  ),
  shared: source(bursts(10e3), { burst: { atMost: 1_200 } }),

  // Other slot counts, pull sizes and time scales.
  twoSlots: source({ slots: 2 }, busy(97, 3)),
  manySlots: source({ slots: 500, size: 100, to: 5e3 }, busy(97, 60)),
  anySize: source({ size: Infinity }, busy(97, 7)),
  microTimes: source({ pull: exactly(0.2), task: times(0.01, uneven), from: 20, to: 200 }, busy(98, 6)),
  slowPulls: source({ pull: logNormal(1_500, 0.2), task: times(75, uneven), from: 150e3, to: 1_500e3 }, busy(97, 7)),
  pullsStall: source(
    { pull: changeAt(20e3, exactly(20), exactly(1_500)), task: exponential(1e3), from: 40e3, to: 200e3 },
    busy(97, 15),
  ),
  quickBursts: source({ ...bursts(900), to: 180e3 }, { burst: { atMost: 150 } }),
  nearlyFull: source(
    { task: exponential(1e3), arrivals: (world) => [1, exponential(25)(world, 0)], from: 10e3, to: 120e3 },
    { waiting: { atMost: 1 } },
  ),
};

const SERVICE: Service = { workers: 1, capacity: () => 40, work: logNormal(50, 0.3), from: 10e3, to: 70e3 };
/** A fixed limit is refused 30,000 times a second for each worker, and one second is like the next. */
const BRIEFLY = { stagger: 0, from: 500, to: 1_500 };
const service = (changes: Partial<Service>, targets: Workload['targets']): Workload => ({
  run: (seed, tuned) =>
    tuned
      ? simulateService({ ...SERVICE, ...changes }, adaptiveLimit({ max: CEILING }), seed)
      : simulateService({ ...SERVICE, ...changes, ...(changes.rejects && BRIEFLY) }, CEILING, seed),
  targets,
});
const quick = (goodput?: number, latency?: number) => ({ goodput: { atLeast: goodput }, latency: { atMost: latency } });
const accepted = (goodput: number, rejected: number) => ({
  goodput: { atLeast: goodput },
  rejected: { atMost: rejected },
});
const four = { workers: 4, stagger: 5e3, from: 30e3, to: 120e3 };

export const halvesDoubles: Service = { ...SERVICE, capacity: (now) => (now >= 30e3 && now < 50e3 ? 20 : 40) };

export const services: Record<string, Workload> = {
  queues: service({}, quick(97, 1.3)),
  rejects: service({ rejects: { status: 429 } }, accepted(95, 1)),
  halvesDoubles: service(halvesDoubles, quick(97, 1.3)),
  noisy: service({ capacity: () => Infinity, work: logNormal(200, 1.2), from: 30e3, to: 120e3 }, quick(95, 1.001)),
  noisyQueues: service({ work: logNormal(50, 1.2) }, quick(96, 1.3)),
  flaky: service({ failing: 0.1 }, quick(97, 1.35)),
  slower: service(
    { work: changeAt(20e3, logNormal(50, 0.3), logNormal(150, 0.3)), from: 20e3, to: 140e3 },
    quick(97, 1.3),
  ),
  fourQueue: service(four, { ...quick(97, 1.6), leastShare: { atLeast: 0.8 } }),
  fourReject: service({ ...four, rejects: { status: 429 } }, accepted(97, 5)),

  sheds503: service({ capacity: () => 10, rejects: { status: 503 } }, accepted(90, 3)),
  shedsByStatusCode: service({ capacity: () => 10, rejects: { statusCode: 429 } }, accepted(90, 3)),
  shedsUnrecognized: service({ capacity: () => 10, rejects: { code: 'BUSY' }, to: 30e3 }, { highest: { atMost: 20 } }),
  mostlyFails: service({ capacity: () => Infinity, failing: 0.7 }, { highest: { atMost: 4 } }),
  constant: service({ capacity: () => Infinity, work: exactly(100), to: 30e3 }, quick(97, 1.001)),
  twoStragglers: service(
    { capacity: () => Infinity, work: (_, id) => (id < 2 ? 600e3 : 100), from: 5e3, to: 20e3 },
    { goodput: { atLeast: 97 } },
  ),

  // Other capacities and time scales.
  small: service({ capacity: () => 4 }, quick(95, 2)),
  large: service({ capacity: () => 150, to: 30e3 }, quick(95, 1.3)),
  milliseconds: service({ work: logNormal(1, 0.3), from: 200, to: 1_400 }, quick(97, 1.3)),
  seconds: service({ work: logNormal(5e3, 0.3), from: 1_000e3, to: 7_000e3 }, quick(97, 1.3)),
  collapses: service({ capacity: (now) => (now < 20e3 ? 100 : 10), from: 25e3 }, quick(97, 1.6)),
  fourSlow: service({ ...four, work: logNormal(220, 0.3), from: 120e3, to: 400e3 }, quick(97, 1.6)),

  // Where it does badly, so without targets.
  sixteenQueue: service({ ...four, workers: 16, stagger: 1e3, to: 60e3 }, quick()),
  fourSkewed: service({ ...four, skew: 1e3 }, quick()),
};
