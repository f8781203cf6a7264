import { type Observable, of } from 'rxjs';
import { defineSaga, defineStep, runSaga, type Saga, type StepContext, toExecutions, toOutputs } from 'rxjs-juggle';
import { checkSaga } from 'rxjs-juggle/testing';
import * as v from 'valibot';
import { describe, expectTypeOf, it } from 'vitest';
import { z } from 'zod';

type Order = { id: string };
type ValueOf<T> = T extends Observable<infer V> ? V : never;
declare const orders: Observable<Order>;
declare function outputsOf<I, O>(saga: Saga<I, O>): { [K in keyof O]: O[K] };

const start = defineSaga('shop').input<Order>();
const shop = start.step('reserve', { execute: async ({ input }) => ({ hold: input.id }) });

describe('a step', () => {
  it('has the result of its work as its output', () => {
    const saga = start
      .step('plain', { execute: () => [1] })
      .step('promise', { execute: async () => 'text' })
      .step('observable', { execute: () => of(1) })
      .step('both', { execute: async () => of(new Date()) })
      .step('either', { execute: ({ input }) => (input.id ? Promise.resolve(1) : of('text')) })
      .step('nothing', { execute: () => {} });
    expectTypeOf(outputsOf(saga)).toEqualTypeOf<{
      plain: number[];
      promise: string;
      observable: number;
      both: Date;
      either: number | string;
      nothing: void;
    }>();
  });

  it('has typed contexts, with no annotation', () => {
    const saga = shop.step('charge', {
      when: ({ input, outputs }) => input.id === outputs.reserve.hold,
      beforeExecute: ({ input }) => expectTypeOf(input).toEqualTypeOf<Order>(),
      execute: async ({ outputs, signal }) => {
        expectTypeOf(outputs.reserve).toEqualTypeOf<{ hold: string }>();
        expectTypeOf(signal).toEqualTypeOf<AbortSignal>();
        return 5;
      },
      onComplete: ({ output }) => expectTypeOf(output).toEqualTypeOf<number>(),
      compensate: ({ output, error }) => {
        expectTypeOf(output).toEqualTypeOf<number | undefined>();
        expectTypeOf(error).toBeUnknown();
      },
    });
    expectTypeOf(saga.name).toEqualTypeOf<'shop'>();
    expectTypeOf(outputsOf(saga)).toEqualTypeOf<{ reserve: { hold: string }; charge?: number }>();
  });

  it('keeps its output when compensate comes first', () => {
    const saga = start.step('a', { compensate: ({ output }) => output, execute: ({ input }) => input.id });
    expectTypeOf(outputsOf(saga)).toEqualTypeOf<{ a: string }>();
  });

  it('has an optional output if it has a when, of any form', () => {
    const saga = start
      .step('a', { when: () => true, execute: () => 1 })
      .step('b', { execute: () => 1, when: ({ input }) => input.id.at(0)?.startsWith('x') })
      .step('c', { execute: ({ outputs }) => outputs.a });
    expectTypeOf(outputsOf(saga)).toEqualTypeOf<{ a?: number; b?: number; c: number | undefined }>();
  });

  it('is refused if it is wrong', () => {
    // @ts-expect-error: no such step
    shop.step('a', { execute: ({ outputs }) => outputs.reserved });
    // @ts-expect-error: its own output
    shop.step('a', { execute: ({ outputs }) => outputs.a });
    // @ts-expect-error: outputs are read-only
    shop.step('a', { execute: ({ outputs }) => (outputs.reserve = { hold: '' }) });
    // @ts-expect-error: the output may be missing
    shop.step('a', { execute: () => 'text', compensate: ({ output }) => output.length });
    // @ts-expect-error: when must answer at once
    shop.step('a', { when: async () => true, execute: () => 1 });
    // @ts-expect-error: a misspelt option
    shop.step('a', { execute: () => 1, compensat: () => {} });
    // @ts-expect-error: the input is declared before the steps
    shop.input<string>();
  });

  it('has an unknown input if none is declared', () => {
    defineSaga('s').step('a', { execute: ({ input }) => expectTypeOf(input).toBeUnknown() });
  });
});

describe('a parallel group', () => {
  it('sees earlier steps, and is seen by later ones', () => {
    const saga = shop
      .parallel((group) =>
        group
          .step('a', { execute: ({ outputs }) => outputs.reserve.hold, compensate: ({ output }) => output?.length })
          .step('b', { when: () => true, execute: async () => 1 }),
      )
      .step('c', { execute: ({ outputs }) => outputs.a });
    expectTypeOf(outputsOf(saga)).toEqualTypeOf<{ reserve: { hold: string }; a: string; b?: number; c: string }>();
  });

  it('hides its members from each other', () => {
    // @ts-expect-error: a runs beside b
    shop.parallel((group) => group.step('a', { execute: () => 1 }).step('b', { execute: ({ outputs }) => outputs.a }));
  });
});

describe('defineStep', () => {
  const annotated = defineStep({
    execute: async ({ input }: StepContext<Order>) => input.id.length,
    compensate: ({ output }) => expectTypeOf(output).toEqualTypeOf<number | undefined>(),
  });
  const curried = defineStep<Order, { reserve: { hold: string } }>()({
    when: ({ input }) => input.id !== '',
    execute: ({ outputs }) => outputs.reserve.hold,
  });

  it('fits any saga that offers what it needs', () => {
    const saga = shop.step('a', annotated).parallel((group) => group.step('b', curried));
    expectTypeOf(outputsOf(saga)).toEqualTypeOf<{ reserve: { hold: string }; a: number; b?: string }>();
    const wider = defineSaga('wider').input<Order & { more: 1 }>().step('a', annotated);
    expectTypeOf(outputsOf(wider)).toEqualTypeOf<{ a: number }>();
  });

  it('fits no other', () => {
    // @ts-expect-error: another input
    defineSaga('s').input<number>().step('a', annotated);
    // @ts-expect-error: no step reserve
    start.step('a', curried);
  });
});

describe('a schema', () => {
  it('types what the saga takes apart from what its steps get', () => {
    const ofZod = defineSaga('s')
      .input(z.string().transform(Number))
      .step('a', { execute: ({ input }) => input });
    const ofValibot = defineSaga('s')
      .input(v.pipe(v.string(), v.transform(Number)))
      .step('a', { execute: ({ input }) => input });
    for (const saga of [ofZod, ofValibot]) {
      const events = of('1').pipe(runSaga(saga));
      expectTypeOf<ValueOf<typeof events>['input']>().toEqualTypeOf<string>();
      expectTypeOf(events.pipe(toOutputs())).toEqualTypeOf<Observable<{ a: number }>>();
      // @ts-expect-error: the parsed type is not the input
      of(1).pipe(runSaga(saga));
    }
  });
});

describe('runSaga', () => {
  it('types its options and events', () => {
    const config = runSaga(shop, {
      executionId: (input, index) => `${input.id}-${index}`,
      cancelWhen: (input) => void expectTypeOf(input).toEqualTypeOf<Order>(),
      afterUnsubscribe: ({ input }) => expectTypeOf(input).toEqualTypeOf<Order>(),
    });
    orders.pipe(config).subscribe((event) => {
      if (event.type === 'completed') expectTypeOf(event.outputs).toEqualTypeOf<{ reserve: { hold: string } }>();
      if (event.type === 'stepCompleted') expectTypeOf(event.output).toEqualTypeOf<{ hold: string }>();
      if (event.type === 'failed') expectTypeOf(event.error).toBeUnknown();
      if (event.type === 'stuck') expectTypeOf(event.error).toEqualTypeOf<AggregateError>();
    });
  });

  it('types its views', () => {
    expectTypeOf(orders.pipe(runSaga(shop), toOutputs())).toEqualTypeOf<Observable<{ reserve: { hold: string } }>>();
    orders.pipe(runSaga(shop), toExecutions()).subscribe(({ input, outputs, error }) => {
      expectTypeOf(input).toEqualTypeOf<Order>();
      expectTypeOf(outputs).toEqualTypeOf<{ reserve?: { hold: string } }>();
      expectTypeOf(error).toBeUnknown();
    });
  });

  it('refuses another input, and a cancel that is no trigger', () => {
    // @ts-expect-error: not an order
    of(1).pipe(runSaga(shop));
    // @ts-expect-error: not a trigger
    runSaga(shop, { cancel: 'stop' });
  });
});

it("checkSaga holds a fixture to its saga's input", async () => {
  await checkSaga(async () => ({ saga: shop, input: { id: 'a' }, undone: () => {} }));
  // @ts-expect-error: not an order
  await checkSaga(() => ({ saga: shop, input: 1, undone: () => {} }));
  // @ts-expect-error: not a whole order
  await checkSaga(() => ({ saga: shop, input: {}, undone: () => {} }));
});
