// Workers that call a simulated service, for tasks from an instant, endless source.
import { NEVER, Observable } from 'rxjs';
import { processTasks, type ProcessTasksConfig } from 'rxjs-juggle';
import { type Duration, sum } from './durations.js';
import { Gauge, type Period, World } from './World.js';

export interface Service extends Period {
  workers: number;
  /** How many calls it serves at once. The others queue, unless it `rejects` them with an error of these fields. */
  capacity: (now: number) => number;
  work: Duration;
  rejects?: object;
  /** The share of calls that fail with a 500, whatever the load. */
  failing?: number;
  /** The milliseconds from one worker's start to the next one's, and between their wall clocks. */
  stagger?: number;
  skew?: number;
}

/** The highest limit that a worker is meant to use. */
export const CEILING = 200;
const REJECTION_MS = 5;

export function simulateService(service: Service, maxConcurrent: ProcessTasksConfig<0>['maxConcurrent'], seed: number) {
  let calls = 0;
  const { workers, capacity, rejects, failing = 0, stagger = 0, skew = 0 } = service;
  const world = new World(service, seed);
  const [serving, usable] = [new Gauge(world), new Gauge(world)];
  const line: (() => void)[] = [];
  const served = Array<number>(workers).fill(0);
  const total = { calls: 0, rejected: 0, latency: 0, work: 0 };
  const limits: { at: number; limit: number }[] = [];

  function admit(): void {
    usable.add(Math.min(capacity(world.now()), CEILING) - usable.value);
    while (line.length > 0 && serving.value < capacity(world.now())) line.shift()!();
  }

  function serve(worker: number, calledAt: number): Observable<void> {
    const ms = service.work(world, calls++);
    serving.add(1);
    return world.after(ms, () => {
      serving.add(-1);
      admit();
      if (world.measuring) {
        served[worker]!++;
        total.latency += world.now() - calledAt;
        total.work += ms;
      }
      if (world.random() < failing) refuse({ status: 500 });
    });
  }

  const call = (worker: number) =>
    new Observable<void>((subscriber) => {
      const calledAt = world.now();
      if (world.measuring) total.calls++;
      if (rejects && serving.value >= capacity(calledAt)) {
        if (world.measuring) total.rejected++;
        world.after(REJECTION_MS, () => refuse(rejects)).subscribe(subscriber);
      } else {
        line.push(() => serve(worker, calledAt).subscribe(subscriber));
        admit();
      }
    });

  for (let worker = 0; worker < workers; worker++) {
    const events = NEVER.pipe(
      processTasks({
        pull: (limit) => Array<0>(limit).fill(0),
        process: () => call(worker),
        maxConcurrent,
        period: 1_000,
        scheduler: { schedule: world.schedule, now: () => world.now() + worker * skew },
      }),
    );
    const start = () =>
      events.subscribe({
        next: (event) =>
          event.type === 'tuned' && worker === 0 && limits.push({ at: event.at, limit: event.maxConcurrent }),
        error: world.fail,
      });
    world.schedule(start, worker * stagger);
  }
  world.run();

  return {
    /** In percent of what the service could have served. */
    goodput: (100 * serving.mean) / usable.mean,
    /** Over the latency of an unloaded service. */
    latency: total.latency / total.work,
    /** In percent of the calls. */
    rejected: (100 * total.rejected) / total.calls,
    /** The least that a worker was served, over an equal share. */
    leastShare: Math.min(...served) / (sum(served) / workers),
    /** The first worker's highest limit. */
    highest: limits.length > 0 ? Math.max(...limits.map(({ limit }) => limit)) : CEILING,
    /** Each change of the first worker's limit. */
    limits,
  };
}

function refuse(fields: object): never {
  throw Object.assign(new Error('Refused'), fields);
}
