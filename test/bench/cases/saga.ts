// What a saga of five empty async steps costs, beside the same undoing written by hand.
// The peers only run, collect outputs and undo; runSaga also emits every event.
import assert from 'node:assert/strict';
import { catchError, concatMap, defer, from, lastValueFrom, map, type Observable, of, range, throwError } from 'rxjs';
import { defineSaga, runSaga } from 'rxjs-juggle';
import { compare } from '../harness.js';

const EXECUTIONS = 10_000;
const failure = new Error('the last step fails');

let calls = 0;

function makeSteps(fails: boolean) {
  return ['a', 'b', 'c', 'd', 'e'].map((name) => ({
    name,
    execute: async (_context: unknown) => {
      calls++;
      if (fails && name === 'e') throw failure;
      return name;
    },
    compensate: async (_context: unknown) => calls++,
  }));
}

type Steps = ReturnType<typeof makeSteps>;

function withRunSaga(steps: Steps) {
  let saga: any = defineSaga('five');
  for (const { name, execute, compensate } of steps) saga = saga.step(name, { execute, compensate });
  return lastValueFrom(range(EXECUTIONS).pipe(runSaga(saga)));
}

/** Each step wraps the rest, so that an error passes every started step's `catchError` on its way out. */
function withOperators(steps: Steps) {
  function run(input: number, index: number, outputs: object): Observable<object> {
    const step = steps[index];
    if (!step) return of(outputs);
    return defer(() => step.execute({ input, outputs })).pipe(
      concatMap((output) => run(input, index + 1, { ...outputs, [step.name]: output })),
      catchError((error) => from(step.compensate({ input, error })).pipe(concatMap(() => throwError(() => error)))),
    );
  }
  const execute = (input: number) =>
    run(input, 0, {}).pipe(
      map((outputs) => ({ type: 'completed', outputs })),
      catchError((error) => of({ type: 'failed', error })),
    );
  return lastValueFrom(range(EXECUTIONS).pipe(concatMap(execute)));
}

async function withTryCatch(steps: Steps) {
  for (let input = 0; input < EXECUTIONS; input++) {
    const outputs: Record<string, unknown> = {};
    const started = [];
    try {
      for (const step of steps) {
        started.push(step);
        outputs[step.name] = await step.execute({ input, outputs });
      }
    } catch (error) {
      for (const step of started.reverse()) await step.compensate({ input, error });
    }
  }
}

for (const fails of [false, true]) {
  const checked = (run: (steps: Steps) => Promise<unknown>) => async () => {
    calls = 0;
    await run(makeSteps(fails));
    assert.equal(calls, EXECUTIONS * (fails ? 10 : 5));
  };
  await compare(fails ? 'Five steps, the last fails, and all are undone' : 'Five steps that succeed', {
    contenders: {
      runSaga: checked(withRunSaga),
      'concatMap and catchError': checked(withOperators),
      'try and catch': checked(withTryCatch),
    },
    count: EXECUTIONS,
    unit: 'sagas',
    targets: { 'concatMap and catchError': fails ? 0.62 : 0.85 },
  });
}
