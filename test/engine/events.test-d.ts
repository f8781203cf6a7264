import { defineSaga } from 'rxjs-juggle';
import { createEngine, type Engine, memoryStore, type WorkEvent } from 'rxjs-juggle/engine';
import { expectTypeOf, it } from 'vitest';

const order = defineSaga('order')
  .input<string>()
  .step('charge', { execute: async () => 1 });
const mail = defineSaga('mail')
  .step('send', { execute: () => 'sent' })
  .sleep('rest', { due: 1 });
const engine = createEngine({ sagas: [order, mail], store: memoryStore() });

it("narrows a worker's events by saga and by step", () => {
  engine.work({ maxConcurrent: 1 }).subscribe((event) => {
    if (event.type === 'stepStarted' && event.saga === 'mail')
      expectTypeOf(event.step).toEqualTypeOf<'send' | 'rest'>();
    if (event.type === 'stepCompleted' && event.step === 'charge') expectTypeOf(event.output).toEqualTypeOf<number>();
    expectTypeOf(event).toExtend<WorkEvent>();
  });
});

it('leaves them open for an engine of any sagas', () => {
  (({}) as Engine).work({ maxConcurrent: 1 }).subscribe((event) => {
    if (event.type === 'stepStarted') expectTypeOf(event.step).toEqualTypeOf<string>();
  });
});
