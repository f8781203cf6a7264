import { defineSaga } from 'rxjs-juggle';
import { createApi } from 'rxjs-juggle/http';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { rig } from './rig.js';

function clientOf(api) {
  return async (path, body) => {
    const init = body && {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    const response = await api.fetch(new Request(`http://api.test${path}`, init));
    return { status: response.status, text: await response.text() };
  };
}

describe('an engine from another copy of the package', () => {
  it('has its refusals answered as our own are', async () => {
    vi.resetModules();
    const [core, other] = [await import('rxjs-juggle'), await import('rxjs-juggle/engine')];
    const saga = core
      .defineSaga('typed')
      .input(z.string())
      .step('only', { execute() {} });
    const store = other.memoryStore();
    const engine = other.createEngine({ sagas: [saga], store });
    const send = clientOf(createApi(engine, { authorize: () => true, onError() {} }));

    const answers = [
      await send('/executions', { saga: 'typed', input: 'a', id: 'a' }),
      await send('/executions', { saga: 'typed', input: 'b', id: 'a' }),
      await send('/executions/a/resume', {}),
      await send('/executions', { saga: 'typed', input: 1 }),
      await send('/executions', { saga: 'unknown' }),
      await send('/executions?cursor=x'),
    ];
    store.read = () => Promise.reject(new Error('down'));
    answers.push(await send('/executions/a'));
    expect(answers.map(({ status }) => status)).toEqual([202, 409, 409, 422, 422, 400, 503]);
    expect(answers[1].text).toContain('The id a is taken');
  });

  it.each([
    'NotFoundError',
    'ConflictError',
    'InvalidArgumentError',
    'InvalidInputError',
    'UnknownSagaError',
    'UnstorableValueError',
    'StoreUnavailableError',
  ])("is not where another library's %s comes from", async (name) => {
    const validate = () =>
      Promise.reject(
        Object.assign(new Error('no execution or signal for secret'), { name, argument: 'a', issues: [] }),
      );
    const saga = defineSaga('buggy')
      .input({ '~standard': { version: 1, validate } })
      .step('a', { execute() {} });
    const { status, body } = await rig({ sagas: [saga] }).post('/executions', { saga: 'buggy' });
    expect([status, body.detail]).toEqual([500, 'The server failed to answer this request']);
  });
});

it("tells a step that was stopped from one that failed with another library's CancelledError", async () => {
  const foreign = Object.assign(new Error('query'), { name: 'CancelledError' });
  const saga = defineSaga('both').parallel((group) =>
    group.sleep('stopped', { due: 60_000 }).step('failed', { execute: () => Promise.reject(foreign) }),
  );
  const { get, run } = rig({ sagas: [saga], present: (execution) => execution });
  await run('both', 'a', 'failed');
  const { steps } = (await get('/executions/a')).body;
  const { events } = (await get('/executions/a/history')).body;
  expect(steps.map(({ name, stopped }) => [name, stopped])).toEqual([
    ['stopped', true],
    ['failed', undefined],
  ]);
  expect(events.filter(({ stopped }) => stopped).map(({ step }) => step)).toEqual(['stopped']);
});
