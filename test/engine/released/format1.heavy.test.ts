import { lastValueFrom, Subject } from 'rxjs';
import { CancelledError } from 'rxjs-juggle';
import { createEngine, type Store } from 'rxjs-juggle/engine';
import { expect } from 'vitest';
import { read } from '../../../src/testing/store/calls.js';
import { defineFixture, everyValue } from '../../fixtures/format-1/saga.js';
import { describeDumps } from './dumps.js';

/** For each execution in the dumps: its status there, the calls that finish it, and how it then ends. */
const EXECUTIONS: Record<string, [string, string[], string]> = {
  completed: ['completed', [], 'completed'],
  failed: ['failed', [], 'failed'],
  cancelled: ['cancelled', [], 'cancelled'],
  'mid-step': ['running', ['left 1', 'last 1'], 'completed'],
  'mid-retry': ['running', ['left 2', 'last 1'], 'completed'],
  'mid-cancel': ['running', ['left 1', 'undo left 1', 'undo right 1', 'undo first 1'], 'cancelled'],
  'mid-rollback': ['compensating', ['right 1', 'undo right 2', 'undo left 1', 'undo first 1'], 'failed'],
  'stuck-undoing': ['stuck', ['undo first 1'], 'failed'],
  'stuck-abandoned': ['stuck', ['undo right 1', 'undo left 1'], 'failed'],
  'stuck-irreversible': ['stuck', ['last 1'], 'completed'],
  behind: ['pending', ['first 1', 'left 1', 'right 1', 'last 1'], 'completed'],
  pending: ['pending', ['first 1', 'left 1', 'right 1', 'last 1'], 'completed'],
};
const IDS = Object.keys(EXECUTIONS);
const RECORD_TYPES = `queued started cancelRequested replanned resumed completed failed cancelled stuck
  stepStarted stepSkipped stepProgress stepRetrying retryStarted stepReturned stepCompleted stepFailed
  compensationStarted compensationRetrying compensationCompleted compensationFailed`.split(/\s+/);

async function expectToResume(store: Store) {
  const calls: { id: string; what: string; context: any }[] = [];
  const noting = (what: string) => (context: any) =>
    void calls.push({ id: context.executionId, what: `${what} ${context.attempt}`, context });
  const saga = defineFixture((name) => ({ execute: noting(name), compensate: noting(`undo ${name}`) }));
  const engine = createEngine({ sagas: [saga], store });

  const logs = await Promise.all(IDS.map(async (id) => (await read(store, id))!.records));
  const types = new Set(logs.flat().map((record) => JSON.parse(record).type));
  expect(types).toEqual(new Set(RECORD_TYPES));

  const { executions } = await engine.list();
  expect(executions.map(({ id, status }) => [id, status])).toEqual(IDS.map((id) => [id, EXECUTIONS[id][0]]).reverse());
  for (const summary of executions) {
    const { input, outputs: _outputs, steps: _steps, blockedBy: _blockedBy, ...rest } = (await engine.get(summary.id))!;
    expect({ ...rest, elapsed: 0 }).toEqual({ ...summary, elapsed: 0 });
    expect(input).toStrictEqual(everyValue());
  }
  expect((await engine.get('completed'))?.outputs).toStrictEqual({
    first: everyValue(),
    left: 'left',
    right: 'right',
    last: 'last',
  });
  expect(await engine.get('failed')).toMatchObject({
    error: { name: 'RangeError', message: 'broken \uD83D', code: 'E_BROKEN', cause: { message: 'inner', code: 7 } },
  });
  expect(await engine.get('stuck-undoing')).toMatchObject({
    reason: 'compensationFailed',
    error: { errors: [{}, {}] },
  });
  expect(await engine.submit('fixture', everyValue(), { id: 'behind', owner: 'ann' })).toMatchObject({
    partition: 'p',
  });

  const close = new Subject<void>();
  const closed = lastValueFrom(engine.work({ maxConcurrent: 20, close }));
  const ending = async (id: string) => (await lastValueFrom(engine.watch(id))).status;
  await Promise.all(IDS.filter((id) => id !== 'behind').map(ending));
  expect(await engine.get('behind')).toMatchObject({ status: 'pending' });
  for (const id of IDS.filter((it) => it.startsWith('stuck'))) await engine.resume(id);
  const endings = await Promise.all(IDS.map(ending));
  const added = await ending((await engine.submit('fixture', 0)).id);
  close.next();
  await closed;

  const callsOf = (id: string) => calls.filter((call) => call.id === id);
  const found = IDS.map((id, n) => [id, [EXECUTIONS[id][0], callsOf(id).map(({ what }) => what), endings[n]]]);
  expect(Object.fromEntries(found)).toEqual(EXECUTIONS);
  expect(callsOf('mid-step')[0].context.outputs).toStrictEqual({ first: everyValue() });
  expect(callsOf('mid-rollback').at(-1)?.context.output).toStrictEqual(everyValue());
  expect(callsOf('mid-cancel').at(-1)?.context.error).toBeInstanceOf(CancelledError);
  expect(added).toBe('completed');
  expect(await engine.prune({ finishedBefore: Number.MAX_SAFE_INTEGER })).toBe(IDS.length + 1);
}

describeDumps('format-1', expectToResume);
