import { lastValueFrom, Subject } from 'rxjs';
import { createEngine, type Store } from 'rxjs-juggle/engine';
import { expect } from 'vitest';
import { read } from '../../../src/testing/store/calls.js';
import { defineFixture, FAR_OFF } from '../../fixtures/format-2/saga.js';
import { describeDumps } from './dumps.js';

const REST = ['execute primary/create', 'check primary/ready', 'execute pages/0/copy', 'execute pages/1/copy'];

/** For each execution in the dumps: its status there, the calls that finish it, and how it then stands. */
const EXECUTIONS: Record<string, [string, string[], string]> = {
  completed: ['completed', [], 'completed'],
  failed: ['failed', [], 'failed'],
  discarded: ['discarded', [], 'discarded'],
  asleep: ['running', [], 'running'],
  awaiting: ['running', REST, 'completed'],
  signalled: ['running', REST, 'completed'],
  due: ['running', REST.slice(2), 'completed'],
  polling: ['running', ['check replicas/0/ready', 'check replicas/1/ready', ...REST], 'completed'],
  retrying: ['running', ['execute replicas/1/create', 'check replicas/1/ready', ...REST], 'completed'],
  'mid-each': ['running', ['execute replicas/1/create', 'check replicas/1/ready', ...REST], 'completed'],
  delayed: ['pending', [], 'pending'],
};
const IDS = Object.keys(EXECUTIONS);
const APPROVAL = new Map([['by', 'ann']]);

describeDumps('format-2', async (store: Store) => {
  const calls: string[][] = [];
  const saga = defineFixture((callback, { executionId, path, input, index }) => {
    if (callback === 'due') return 0;
    if (callback === 'next') return index < 2 ? index : undefined;
    calls.push([executionId, `${callback} ${path}`]);
    return callback === 'check' ? 'ready' : input;
  });
  const engine = createEngine({ sagas: [saga], store });

  const logs = await Promise.all(IDS.map(async (id) => (await read(store, id))!.records));
  expect(logs.flat().map((record) => JSON.parse(record).type)).toEqual(
    expect.arrayContaining(['stepWaiting', 'stepExpanded', 'inputGiven', 'deadlineSet', 'branchFailed', 'discarded']),
  );
  const before = Object.fromEntries((await engine.list()).executions.map((it) => [it.id, it]));
  expect(before).toMatchObject({
    asleep: { wakeAt: FAR_OFF },
    awaiting: { waitingFor: ['approval'] },
    delayed: { wakeAt: FAR_OFF, priority: 7 },
    failed: { error: { message: 'no page' } },
  });
  expect(await engine.get('discarded')).toMatchObject({ note: 'mended by hand', reason: 'compensationFailed' });
  expect(await engine.limits()).toMatchObject([{ saga: 'tree', maxActive: 50, maxActivePerOwner: 20 }]);
  expect((await engine.schedules()).schedules).toMatchObject([{ name: 'yearly', timezone: 'Europe/Berlin' }]);

  const close = new Subject<void>();
  const closed = lastValueFrom(engine.work({ maxConcurrent: 20, close }));
  for (const id of ['awaiting', 'completed']) await engine.signal(id, 'approval', APPROVAL);
  await Promise.all(
    IDS.filter((id) => id !== 'asleep' && id !== 'delayed').map((id) => lastValueFrom(engine.watch(id))),
  );
  close.next();
  await closed;

  const callsOf = (id: string) => calls.filter(([caller]) => caller === id).map(([, call]) => call);
  const found = IDS.map(async (id) => [id, [before[id].status, callsOf(id), (await engine.get(id))!.status]]);
  expect(Object.fromEntries(await Promise.all(found))).toEqual(EXECUTIONS);
  const replica = (input: unknown) => ({ create: [input], ready: 'ready' });
  const outputs = {
    approval: APPROVAL,
    primary: replica(APPROVAL),
    soak: undefined,
    pages: [{ copy: 0 }, { copy: 1 }],
  };
  expect((await engine.get('completed'))?.outputs).toStrictEqual({
    ...outputs,
    replicas: [replica(new Date(0)), undefined],
  });
  expect((await engine.get('mid-each'))?.outputs).toStrictEqual({
    ...outputs,
    replicas: [new Date(0), 1n].map(replica),
  });
});
