// Every operator that has a line plays the same random arrivals as a naive model of the rules, and must start them alike.
import fc from 'fast-check';
import { defer, mergeMap, Observable, type OperatorFunction, Subject, startWith, BehaviorSubject } from 'rxjs';
import { createLimiter, defineSaga, juggleFrom, juggleMap, runSaga, withLimiter } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { heapAfterCollection } from '../../support/heap.js';
import { numbers } from '../../support/timeline.js';

interface Input {
  readonly id: number;
  readonly key: number | undefined;
  readonly tenant: number;
  readonly priority: BehaviorSubject<number>;
}
type Uses = Record<'partitionBy' | 'priority' | 'fairBy', boolean>;

const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      type: fc.constant('add' as const),
      key: fc.option(fc.nat(2), { nil: undefined }),
      tenant: fc.nat(2),
      priority: fc.nat(2),
    }),
  },
  { weight: 3, arbitrary: fc.record({ type: fc.constant('end' as const), which: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('rank' as const), which: fc.nat(), priority: fc.nat(2) }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('limit' as const), limit: fc.nat(3) }) },
);
type Step = typeof step extends fc.Arbitrary<infer S> ? S : never;

/** The rules, with lists and searches. */
class Model {
  limit = 1;
  readonly running: Input[] = [];
  readonly waiting: Input[] = [];
  readonly started: number[] = [];
  readonly #uses: Uses;
  /** Those with none of their partition ahead, in the order in which they became so. */
  #ready: Input[] = [];
  /** The pairs of priority and tenant that have someone ready, in the order of their turns. */
  #turns: string[] = [];

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  settle() {
    for (;;) {
      this.#findReady();
      const top = Math.max(...this.#ready.map((input) => this.#priorityOf(input)));
      const turn = this.#turns.find((lane) => lane.startsWith(`${top}/`));
      const next = this.#ready.find((input) => this.#laneOf(input) === turn);
      if (!next || this.running.length >= this.limit) return;
      this.waiting.splice(this.waiting.indexOf(next), 1);
      this.running.push(next);
      this.started.push(next.id);
      this.#turns = this.#turns.filter((lane) => lane !== turn);
    }
  }

  #findReady() {
    const all = [...this.running, ...this.waiting];
    const isFree = (input: Input) =>
      !this.#uses.partitionBy || input.key === undefined || all.find(({ key }) => key === input.key) === input;
    this.#ready = [...new Set([...this.#ready, ...this.waiting.filter(isFree)])].filter((it) =>
      this.waiting.includes(it),
    );
    const lanes = this.#ready.map((input) => this.#laneOf(input));
    this.#turns = [...new Set([...this.#turns, ...lanes])].filter((lane) => lanes.includes(lane));
  }

  #priorityOf = (input: Input) => (this.#uses.priority ? input.priority.value : 0);
  #laneOf = (input: Input) => `${this.#priorityOf(input)}/${this.#uses.fairBy ? input.tenant : ''}`;
}

type Work = (input: Input) => Observable<unknown>;
const OPERATORS: Record<string, (work: Work, options: any) => OperatorFunction<Input, unknown>> = {
  juggleMap,
  runSaga: (work, options) =>
    runSaga(
      defineSaga('one')
        .input<Input>()
        .step('work', { execute: ({ input }) => work(input) }),
      options,
    ),
  withLimiter: (work, { maxConcurrent, priority, fairBy }) => {
    const limiter = createLimiter({ maxConcurrent });
    return mergeMap((input) =>
      defer(() => work(input)).pipe(withLimiter(limiter, { priority: priority?.(input), fairKey: fairBy?.(input) })),
    );
  },
};

const optionsFor = (uses: Uses) => ({
  partitionBy: uses.partitionBy ? (input: Input) => input.key : undefined,
  priority: uses.priority ? (input: Input) => input.priority : undefined,
  fairBy: uses.fairBy ? (input: Input) => input.tenant : undefined,
});

function play(name: string, uses: Uses, steps: Step[]) {
  const model = new Model(uses);
  const source = new Subject<Input>();
  const maxConcurrent = new BehaviorSubject(1);
  const works = new Map<number, Subject<void>>();
  const work: Work = ({ id }) => works.set(id, new Subject()).get(id)!;
  const subscription = source.pipe(OPERATORS[name]!(work, { maxConcurrent, ...optionsFor(uses) })).subscribe();

  steps.forEach((step, id) => {
    if (step.type === 'add') {
      const input = { ...step, id, priority: new BehaviorSubject(step.priority) };
      model.waiting.push(input);
      source.next(input);
    } else if (step.type === 'end') {
      const [ended] = model.running.splice(step.which % (model.running.length || 1), 1);
      if (ended) works.get(ended.id)!.complete();
    } else if (step.type === 'rank') {
      model.waiting[step.which % model.waiting.length]?.priority.next(step.priority);
    } else {
      maxConcurrent.next((model.limit = step.limit));
    }
    model.settle();
    expect([...works.keys()]).toEqual(model.started);
  });
  subscription.unsubscribe();
}

const COMBINATIONS = numbers(8).map((bits): Uses => ({
  partitionBy: !!(bits & 1),
  priority: !!(bits & 2),
  fairBy: !!(bits & 4),
}));

describe.each(Object.keys(OPERATORS))('%s', (name) => {
  const applicable = COMBINATIONS.filter((uses) => name !== 'withLimiter' || !uses.partitionBy);
  it.each(applicable)('starts what the rules say, as soon as the limit allows, with %j', (uses) => {
    const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => play(name, uses, steps));
    fc.assert(property, { seed: 23, numRuns: 40 });
  });
});

it.each(COMBINATIONS)('juggleFrom starts what it has read as juggleMap would, with %j', (uses) => {
  const inputs = numbers(40).map((id) => ({
    id,
    key: id % 5,
    tenant: id < 30 ? 0 : id,
    priority: new BehaviorSubject(id % 3),
  }));
  const startsOf = (run: (work: (input: Input) => number[], options: any) => Observable<number>) => {
    const maxConcurrent = new BehaviorSubject(0);
    const starts: number[] = [];
    run(({ id }) => [id], { maxConcurrent, ...optionsFor(uses) }).subscribe((id) => starts.push(id));
    maxConcurrent.next(2);
    return starts;
  };
  const expected = startsOf((work, options) =>
    new Subject<Input>().pipe(startWith(...inputs), juggleMap(work, options)),
  );
  expect(expected).toHaveLength(40);
  expect(startsOf((work, options) => juggleFrom(inputs, work, { ...options, prefetch: 40 }))).toEqual(expected);
});

it('ordered gives the output of concatMap, within the limit, the partitions and what may be held back', () => {
  const job = fc.record({ key: fc.option(fc.nat(2), { nil: undefined }), values: fc.nat(2), isSync: fc.boolean() });
  const property = fc.property(
    fc.array(job, { maxLength: 25, size: 'max' }),
    fc.integer({ min: 1, max: 4 }),
    fc.integer({ min: 1, max: 4 }),
    fc.infiniteStream(fc.nat()),
    (jobs, maxConcurrent, ordered, choices) => {
      const running = new Map<number, () => void>();
      const ended = new Set<number>();
      const valuesOf = (index: number) => numbers(jobs[index]!.values).map((n) => `${index}.${n}`);
      const project = ({ key, isSync }: (typeof jobs)[0], index: number) =>
        new Observable<string>((subscriber) => {
          const first = numbers(jobs.length).find((it) => !ended.has(it))!;
          if (index !== first) expect([...ended].filter((it) => it > first).length).toBeLessThan(ordered);
          if (key !== undefined) expect(jobs.findIndex((it, at) => it.key === key && !ended.has(at))).toBe(index);
          expect(running.size).toBeLessThan(maxConcurrent);
          const end = () => {
            for (const value of valuesOf(index)) subscriber.next(value);
            running.delete(index);
            ended.add(index);
            subscriber.complete();
          };
          if (isSync) end();
          else running.set(index, end);
        });

      const output: unknown[] = [];
      const note = (value: unknown = 'complete') => output.push(value);
      juggleFrom(jobs, project, { maxConcurrent, ordered, prefetch: 5, partitionBy: ({ key }) => key }).subscribe({
        next: note,
        error: note,
        complete: note,
      });
      while (running.size > 0) [...running.values()][choices.next().value % running.size]!();
      expect(output).toEqual([...numbers(jobs.length).flatMap(valuesOf), 'complete']);
    },
  );
  fc.assert(property, { seed: 23, numRuns: 300 });
});

it('keeps nothing of a key or a priority that has no waiter', () => {
  const source = new Subject<number>();
  const own = (n: number) => n;
  const subscription = source.pipe(juggleMap((n) => [n], { partitionBy: own, fairBy: own, priority: own })).subscribe();
  const before = heapAfterCollection();
  for (let n = 0; n < 50_000; n++) source.next(n);
  expect(heapAfterCollection() - before).toBeLessThan(2 ** 20);
  subscription.unsubscribe();
});
