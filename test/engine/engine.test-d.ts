import type { Observable } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, type DurableExecution, memoryStore } from 'rxjs-juggle/engine';
import { describe, expectTypeOf, it } from 'vitest';
import { z } from 'zod';

const order = defineSaga('order')
  .input<{ sku: string }>()
  .step('reserve', { execute: async () => 7 });
const resize = defineSaga('resize')
  .input(z.string().transform(Number))
  .step('scale', { execute: ({ input }) => [input] });
const retired = defineSaga('retired').step('a', { execute() {} });
const engine = createEngine({ sagas: [order, resize], previous: [retired], store: memoryStore() });

describe('submit', () => {
  it('takes the names in sagas, and no other', () => {
    expectTypeOf(engine.submit).parameter(0).toEqualTypeOf<'order' | 'resize'>();
    // @ts-expect-error previous only finishes what is stored
    void engine.submit('retired', undefined);
  });

  it('takes the input of the saga that it names', () => {
    void engine.submit('order', { sku: 'a' });
    // @ts-expect-error that is the other saga's input
    void engine.submit('order', '12');
    // @ts-expect-error that is what the schema gives, and not what it takes
    void engine.submit('resize', 12);
  });

  it('gives an execution with that saga’s parsed input and outputs', async () => {
    const resized = await engine.submit('resize', '12');
    expectTypeOf(resized.input).toEqualTypeOf<number>();
    expectTypeOf(resized.outputs).toEqualTypeOf<{ scale?: number[] }>();
    expectTypeOf((await engine.submit('order', { sku: 'a' })).outputs).toEqualTypeOf<{ reserve?: number }>();
  });
});

describe('reading', () => {
  it('may find nothing, and lists no input', async () => {
    expectTypeOf(await engine.get('x')).toEqualTypeOf<DurableExecution | undefined>();
    expectTypeOf(engine.watch('x')).toEqualTypeOf<Observable<DurableExecution>>();
    expectTypeOf((await engine.list()).executions).items.not.toHaveProperty('input');
  });
});

describe('a worker’s events', () => {
  it('narrow by type', () => {
    engine.work({ maxConcurrent: 1 }).subscribe((event) => {
      if (event.type === 'leaseLost') expectTypeOf(event.executionIds).toEqualTypeOf<readonly string[]>();
      if (event.type === 'stepFailed') expectTypeOf(event.step).toEqualTypeOf<'reserve' | 'scale'>();
    });
  });
});
