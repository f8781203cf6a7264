import { lastValueFrom } from 'rxjs';
import { consumeQueue, defineSaga, juggleFrom } from 'rxjs-juggle';
import { createEngine, type Ending, type Engine, memoryStore } from 'rxjs-juggle/engine';
import { describe, expectTypeOf, it } from 'vitest';
import { z } from 'zod';

const order = defineSaga('order')
  .input<{ skus: string[] }>()
  .step('reserve', { execute: async () => 7 });
const resize = defineSaga('resize')
  .input(z.string().transform(Number))
  .step('scale', { execute: ({ input }) => [input] });
const engine = createEngine({ sagas: [order, resize], store: memoryStore() });

describe('an engine', () => {
  it('can be passed where an Engine of its sagas is wanted', () => {
    expectTypeOf(engine).toExtend<Engine<typeof order | typeof resize>>();
  });
});

describe('submitMany', () => {
  it('types each execution by the saga of its entry', async () => {
    const [ordered, resized] = await engine.submitMany([
      { saga: 'order', input: { skus: ['a'] }, priority: 1 },
      { saga: 'resize', input: '12' },
    ]);
    expectTypeOf(ordered.outputs).toEqualTypeOf<{ reserve?: number }>();
    expectTypeOf(resized.input).toEqualTypeOf<number>();
  });

  it('takes a mapped array', async () => {
    const executions = await engine.submitMany(['1', '2'].map((input) => ({ saga: 'resize', input })));
    expectTypeOf(executions).items.toHaveProperty('input').toEqualTypeOf<number>();
  });

  it('refuses another saga’s input, and an unknown saga', () => {
    // @ts-expect-error that is the input of resize
    void engine.submitMany([{ saga: 'order', input: '12' }]);
    // @ts-expect-error no such saga
    void engine.submitMany([{ saga: 'refund', input: '12' }]);
  });
});

describe('schedule and setLimit', () => {
  it('are typed by the saga', () => {
    void engine.schedule('s', { cron: '@daily', saga: 'resize', input: '12' });
    // @ts-expect-error that is what the schema gives, and not what it takes
    void engine.schedule('s', { cron: '@daily', saga: 'resize', input: 12 });
    // @ts-expect-error no such saga
    void engine.setLimit('refund', { maxActive: 1 });
  });
});

describe('history', () => {
  it('narrows by type, and has no values', async () => {
    for (const event of (await engine.history('x')).events) {
      if (event.type === 'signalled') expectTypeOf(event.step).toEqualTypeOf<string>();
      if (event.type === 'stepCompleted') expectTypeOf(event).not.toHaveProperty('output');
    }
  });
});

describe('pause, listAll and endings', () => {
  it('are typed for the operators that take them', async () => {
    // @ts-expect-error no such saga
    void engine.pause('refund');
    const ids = juggleFrom(engine.listAll({ labels: { region: 'eu' } }), async ({ id }) => id, { maxConcurrent: 1 });
    expectTypeOf(await lastValueFrom(ids)).toEqualTypeOf<string>();
    consumeQueue(await engine.endings('billing'), {
      maxConcurrent: 1,
      process: ({ ending }) => expectTypeOf(ending).toEqualTypeOf<Ending>(),
    });
  });
});
