import { type Observable, of } from 'rxjs';
import { defineSaga, runSaga, type Saga, type SagaEvent, toExecutions } from 'rxjs-juggle';
import { describe, expectTypeOf, it } from 'vitest';
import { z } from 'zod';

declare function outputsOf<I, O>(saga: Saga<I, O>): { [K in keyof O]: O[K] };

type Order = { plan: 'free' | 'pro'; note: string };
const start = defineSaga('shop')
  .input<Order>()
  .step('cart', { execute: () => 7 });
const pro = defineSaga('pro')
  .input<number>()
  .step('seats', { execute: ({ input }) => input });

const racing = start.race('ready', (race) =>
  race
    .waitFor('webhook', { schema: z.object({ host: z.string() }) })
    .poll('polled', { check: ({ outputs }) => outputs.cart || undefined, every: 1 })
    .sleep('tooLong', { due: 1, when: ({ input }) => input.plan === 'free' }),
);

describe('a race', () => {
  it('has an output that narrows by name', () => {
    expectTypeOf(outputsOf(racing).ready).toEqualTypeOf<
      | { name: 'webhook'; output: { host: string } }
      | { name: 'polled'; output: number }
      | { name: 'tooLong'; output: undefined }
    >();
    racing.step('next', {
      execute: ({ outputs: { ready } }) => ready.name === 'webhook' && expectTypeOf(ready.output.host).toBeString(),
    });
  });

  it('may have no output if it, or every member, has a when', () => {
    const when = () => true;
    type Maybe = { name: 'a'; output: undefined } | undefined;
    const [itself, members] = [
      start.race('r', (race) => race.sleep('a', { due: 1 }), { when }),
      start.race('r', (race) => race.sleep('a', { due: 1, when })),
    ];
    expectTypeOf(outputsOf(itself).r).toEqualTypeOf<Maybe>();
    expectTypeOf(outputsOf(members).r).toEqualTypeOf<Maybe>();
  });

  it("hides its members' outputs from each other", () => {
    // @ts-expect-error `a` runs beside `b`
    start.race('r', (race) => race.step('a', { execute: () => 1 }).step('b', { execute: ({ outputs }) => outputs.a }));
  });

  it('types the signals of its members', () => {
    runSaga(racing, { signals: () => of({ path: 'ready/webhook' as const, value: { host: 'a' } }) });
    // @ts-expect-error a host is text
    runSaga(racing, { signals: () => of({ path: 'ready/webhook' as const, value: { host: 1 } }) });
    // @ts-expect-error a poll takes no signal
    runSaga(racing, { signals: () => of({ path: 'ready/polled' as const, value: { host: 'a' } }) });
  });
});

describe('a switch', () => {
  it('has an output that narrows by name', () => {
    const saga = start.switch(
      'plan',
      ({ input }) => input.plan,
      (cases) =>
        cases.step('free', { execute: () => 'free' }).child('pro', { saga: pro, input: ({ outputs }) => outputs.cart }),
    );
    expectTypeOf(outputsOf(saga).plan).toEqualTypeOf<
      { name: 'free'; output: string } | { name: 'pro'; output: { seats: number } }
    >();
  });

  it('takes names that are written out, and may have no output if a case has a when', () => {
    const saga = start.switch(
      'size',
      ({ outputs }) => (outputs.cart > 5 ? 'large' : 'small'),
      (cases) => cases.sleep('large', { due: 1 }).sleep('small', { due: 1, when: () => true }),
    );
    expectTypeOf(outputsOf(saga).size?.name).toEqualTypeOf<'large' | 'small' | undefined>();
  });

  it('needs a case for each name', () => {
    start.switch(
      'plan',
      // @ts-expect-error `pro` has no case
      ({ input }) => input.plan,
      (cases) => cases.waitFor('free'),
    );
    start.switch(
      'plan',
      // @ts-expect-error any text may have no case
      ({ input }) => input.note,
      (cases) => cases.waitFor('free'),
    );
  });
});

describe('the events of runSaga', () => {
  const saga = racing
    .step('gift', { execute: async () => 'mug', when: () => true })
    .each('teams', { saga: pro, items: () => [1] })
    .parallel((group) => group.child('own', { saga: pro, input: () => 1 }));
  const events = of<Order>({ plan: 'pro', note: '' }).pipe(runSaga(saga));

  it("have one of the saga's paths as their step", () => {
    events.subscribe((event) => {
      if (event.type === 'signalRefused') expectTypeOf(event.step).toEqualTypeOf<string>();
      if (event.type !== 'stepFailed') return;
      expectTypeOf(event.step).toEqualTypeOf<
        | 'cart'
        | 'ready'
        | `ready/${'webhook' | 'polled' | 'tooLong'}`
        | 'gift'
        | 'teams'
        | `teams/${number}`
        | `teams/${number}/seats`
        | 'own'
        | 'own/seats'
      >();
    });
  });

  it('narrow the output of a stepCompleted by its step', () => {
    events.subscribe((event) => {
      if (event.type !== 'stepCompleted') return;
      if (event.step === 'gift') expectTypeOf(event.output).toEqualTypeOf<string>();
      if (event.step === 'teams') expectTypeOf(event.output).toEqualTypeOf<{ seats: number }[]>();
      if (event.step === 'ready/webhook') expectTypeOf(event.output).toEqualTypeOf<{ host: string }>();
    });
  });

  it('fit where any path is expected', () => {
    expectTypeOf(events).toExtend<Observable<SagaEvent<Order>>>();
    const wider: Observable<SagaEvent> = events;
    wider.subscribe((event) => event.type === 'stepStarted' && expectTypeOf(event.step).toEqualTypeOf<string>());
  });

  it('allow any path in a child whose paths are not known', () => {
    const vague: Saga<number> = pro;
    of(0)
      .pipe(runSaga(defineSaga('outer').child('in', { saga: vague, input: () => 1 })))
      .subscribe(
        (event) => event.type === 'stepStarted' && expectTypeOf(event.step).toEqualTypeOf<'in' | `in/${string}`>(),
      );
  });

  it('become snapshots whose dates are text, if those are to be serializable', () => {
    const dated = of(1n).pipe(
      runSaga(
        defineSaga('a')
          .input<bigint>()
          .step('at', { execute: () => new Date() }),
      ),
    );
    dated.pipe(toExecutions()).subscribe(({ outputs }) => expectTypeOf(outputs.at).toEqualTypeOf<Date | undefined>());
    dated.pipe(toExecutions({ serializable: true })).subscribe(({ input, outputs }) => {
      expectTypeOf(input).toBeString();
      expectTypeOf(outputs.at).toEqualTypeOf<string | undefined>();
    });
  });
});
