// juggleMap and the real mergeMap play the same random story, and must leave the same log.
import fc from 'fast-check';
import { mergeMap, Observable, type ObservableInput, Subject, Subscription, take, VirtualTimeScheduler } from 'rxjs';
import { juggleMap } from 'rxjs-juggle';
import { expect, it } from 'vitest';

type Operator = (project: (input: any, index: number) => ObservableInput<unknown>, limit?: number) => any;

const ending = fc.constantFrom(
  'complete',
  'complete',
  'complete',
  'complete',
  'complete',
  'complete',
  'error',
  'never',
);
/** What is given, and after how many frames. `undefined` frames means while subscribing. */
const pause = fc.option(fc.nat(4), { nil: undefined, freq: 2 });
const inner = fc.record({
  kind: fc.constantFrom(...Array<string>(20).fill('observable'), 'array', 'array', 'array', 'throw', 'endless'),
  values: fc.array(pause, { maxLength: 3 }),
  endsAfter: pause,
  ending,
});
const story = fc.record({
  limit: fc.option(fc.integer({ min: 1, max: 4 }), { nil: undefined }),
  inputs: fc.array(fc.tuple(pause, inner), { maxLength: 12, size: 'max' }),
  sourceEnd: fc.tuple(pause, ending),
  /** By the number of a value that the subscriber gets, what it then pushes into the source. */
  echoes: fc.array(fc.option(inner, { nil: undefined, freq: 2 }), { maxLength: 10 }),
  takes: fc.oneof(fc.constant(60), fc.integer({ min: 1, max: 20 })),
  leavesAt: fc.option(fc.nat(30), { nil: undefined, freq: 2 }),
});
type Story = typeof story extends fc.Arbitrary<infer S> ? S : never;

function play(operator: Operator, { limit, inputs, sourceEnd, echoes, takes, leavesAt }: Story) {
  const scheduler = new VirtualTimeScheduler();
  const log: string[] = [];
  /** When each subscription ended. To keep its stack flat, juggleMap tears down before it starts the next. */
  const left: Record<string, number> = {};
  const note = (text: string) => log.push(`${scheduler.now()} ${text}`);

  const scripted = (name: string, steps: [number | undefined, unknown][], [endsAfter, how]: Story['sourceEnd']) =>
    new Observable((subscriber) => {
      note(`subscribed ${name}`);
      const timers = new Subscription(() => (left[name] = scheduler.now()));
      let at: number | undefined;
      const later = (frames: number | undefined, action: () => void) => {
        if (frames !== undefined) at = (at ?? 0) + frames;
        if (at !== undefined) timers.add(scheduler.schedule(action, at));
        else if (!subscriber.closed) action();
      };
      if (name === 'source') timers.add(echoed.subscribe(subscriber));
      for (const [frames, value] of steps) later(frames, () => subscriber.next(value));
      if (how !== 'never') later(endsAfter, () => (how === 'error' ? subscriber.error(name) : subscriber.complete()));
      return timers;
    });

  const project = ({ kind, values, endsAfter, ending }: Story['inputs'][0][1], index: number) => {
    note(`projected ${index}`);
    if (kind === 'throw') throw `thrown ${index}`;
    if (kind === 'array') return values.map((_, n) => `${index}.${n}`);
    if (kind === 'observable') {
      return scripted(
        `inner ${index}`,
        values.map((frames, n) => [frames, `${index}.${n}`]),
        [endsAfter, ending],
      );
    }
    return new Observable((subscriber) => {
      for (let n = 0; !subscriber.closed && n < 100; n++) {
        note(`made ${index}.${n}`);
        subscriber.next(`${index}.${n}`);
      }
    });
  };

  const echoed = new Subject<unknown>();
  let received = 0;
  const subscription = scripted('source', inputs, sourceEnd)
    .pipe(operator(project, limit), take(takes))
    .subscribe({
      next: (value) => {
        note(`got ${String(value)}`);
        const echo = echoes[received++];
        if (echo) echoed.next(echo);
      },
      error: (error) => note(`error ${error}`),
      complete: () => note('complete'),
    });
  if (leavesAt !== undefined) scheduler.schedule(() => subscription.unsubscribe(), leavesAt);
  scheduler.flush();
  return { log, left };
}

it('gives the values, error, timing and subscriptions of mergeMap', () => {
  const property = fc.property(story, (it) => void expect(play(juggleMap, it)).toEqual(play(mergeMap, it)));
  fc.assert(property, { seed: 23, numRuns: 2_000 });
});

it('gives the values of promises in the same microtasks as mergeMap', async () => {
  const run = async (operator: Operator, ticks: number[], limit: number) => {
    const log: unknown[] = [];
    const project = async (count: number, index: number) => {
      log.push(`start ${index}`);
      for (let tick = 0; tick < count; tick++) await Promise.resolve();
      if (count === 9) throw index;
      return index;
    };
    const source = new Subject<number>();
    const note = (value: unknown = 'complete') => log.push(value);
    source.pipe(operator(project, limit)).subscribe({ next: note, error: note, complete: note });
    for (const count of ticks) source.next(count);
    source.complete();
    for (let tick = 0; tick < 100; tick++) await Promise.resolve(log.push('tick'));
    return log;
  };
  const property = fc.asyncProperty(
    fc.array(fc.nat(9), { maxLength: 8 }),
    fc.integer({ min: 1, max: 4 }),
    async (...it) => void expect(await run(juggleMap, ...it)).toEqual(await run(mergeMap, ...it)),
  );
  await fc.assert(property, { seed: 23, numRuns: 100 });
});
