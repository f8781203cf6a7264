import { Subject } from 'rxjs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { eventStream } from '../../src/http/eventStream.js';
import { shareReads } from '../../src/http/shareReads.js';
import { rig } from './rig.js';

afterEach(() => vi.useRealTimers());

describe("an execution's events", () => {
  it('are its snapshots from now until its end', async () => {
    const { post, get, work, pass } = rig();
    await post('/executions', { saga: 'gated', id: 'a' });
    const { stream } = await get('/executions/a/events');
    expect((await stream.next()).data.status).toBe('pending');
    work();
    await pass('a', 'first');
    while ((await stream.next()).data.percent !== 50);
    await pass('a', 'second');
    expect((await stream.rest()).at(-1).data).toMatchObject({ status: 'completed', percent: 100 });
  });

  it('get a 204 after the last one, and the ending after any other', async () => {
    const { post, get } = rig();
    await post('/executions', { saga: 'gated', id: 'a' });
    const reconnect = ({ id }) => get('/executions/a/events', { 'last-event-id': id });
    const early = await (await get('/executions/a/events')).stream.next();
    expect((await reconnect(early)).status).toBe(200);

    await post('/executions/a/cancel');
    const events = await (await reconnect(early)).stream.rest();
    expect(events.map(({ data }) => data.status)).toEqual(['cancelled']);
    expect((await reconnect(events[0])).status).toBe(204);
  });

  it('tell of a second stuck ending to a client that saw the first', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { post, get, run, work, until } = rig();
    await run('fragile', 'a', 'stuck');
    const [first] = await (await get('/executions/a/events')).stream.rest();
    vi.setSystemTime(Date.now() + 1_000);
    await post('/executions/a/resume');
    work();
    await until('a', 'stuck');
    expect((await get('/executions/a/events', { 'last-event-id': first.id })).status).toBe(200);
  });

  it('share their reads, outlast an outage, and leave no timer when the clients go', async () => {
    vi.useFakeTimers();
    const { post, get, world } = rig();
    await post('/executions', { saga: 'gated', id: 'a' });
    const answers = await Promise.all(Array.from({ length: 50 }, () => get('/executions/a/events')));
    world.storeCalls.length = 0;
    const firsts = Promise.all(answers.map(({ stream }) => stream.next()));
    await vi.advanceTimersByTimeAsync(50);
    await firsts;
    expect(world.storeCalls.filter((call) => call === 'read').length).toBeLessThanOrEqual(2);
    world.storeCalls.length = 0;
    await vi.advanceTimersByTimeAsync(40);
    expect(world.storeCalls).toEqual(['peek', 'peek']);

    world.storeIsDown = true;
    await vi.advanceTimersByTimeAsync(15_000);
    const keepAlive = answers[0].stream.nextText();
    await vi.advanceTimersByTimeAsync(15_000);
    expect(await keepAlive).toBe(':\n\n');

    await Promise.all(answers.map(({ stream }) => stream.cancel()));
    expect(vi.getTimerCount()).toBe(0);
  });

  it('are opened by a crowd with two reads', async () => {
    const { engine, get, world } = rig();
    await engine.submit('gated', undefined, { id: 'a' });
    world.storeCalls.length = 0;
    const answers = await Promise.all(Array.from({ length: 50 }, () => get('/executions/a/events')));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]));
    expect(world.storeCalls.filter((call) => call === 'read').length).toBeLessThanOrEqual(2);
  });

  it.each([
    ['refuses', false],
    ['confines to another owner', { owner: 'bob' }],
  ])('end before the next one once authorize %s', async (_, later) => {
    let answer = true;
    const { engine, get } = rig({ authorize: () => answer });
    await engine.submit('gated', undefined, { id: 'a', owner: 'alice' });
    const { stream } = await get('/executions/a/events');
    expect((await stream.next()).data.status).toBe('pending');
    answer = later;
    await engine.cancel('a');
    expect(await stream.nextText()).toBeUndefined();
  });

  it('end within 15 quiet seconds of a revocation, and leave no timer', async () => {
    vi.useFakeTimers();
    let isAllowed = true;
    const { engine, get } = rig({ authorize: () => isAllowed });
    await engine.submit('gated', undefined, { id: 'a' });
    const { stream } = await get('/executions/a/events');
    await Promise.all([stream.next(), vi.advanceTimersByTimeAsync(50)]);
    isAllowed = false;
    const [text] = await Promise.all([stream.nextText(), vi.advanceTimersByTimeAsync(15_000)]);
    expect([text, vi.getTimerCount()]).toEqual([undefined, 0]);
  });

  it.each([{ accept: 'text/event-stream' }, { 'last-event-id': 'pending' }])(
    'tell a client with %j to reconnect during an outage',
    async (headers) => {
      const { engine, get, world } = rig();
      await engine.submit('gated', undefined, { id: 'a' });
      world.storeIsDown = true;
      const { status, stream } = await get('/executions/a/events', headers);
      expect([status, await stream.nextText(), await stream.nextText()]).toEqual([200, 'retry: 3000\n\n', undefined]);
      expect(world.reported).toMatchObject([{ name: 'StoreUnavailableError' }]);
      world.storeIsDown = false;
      expect((await (await get('/executions/a/events', headers)).stream.next()).data.status).toBe('pending');
      expect((await get('/executions/b/events', headers)).status).toBe(404);
    },
  );

  it('hold nothing for a HEAD request', async () => {
    vi.useFakeTimers();
    const { post, api } = rig();
    await post('/executions', { saga: 'gated', id: 'a' });
    const { status } = await api.fetch(new Request('http://api.test/executions/a/events', { method: 'HEAD' }));
    await vi.advanceTimersByTimeAsync(100);
    expect([status, vi.getTimerCount()]).toEqual([200, 0]);
  });
});

describe('an event stream', () => {
  async function open(gone = new AbortController()) {
    const values = new Subject();
    const toEvent = vi.fn(async (data) => ({ id: 'i', data }));
    const reader = eventStream(values, gone.signal, { admit: async () => true, toEvent }).body.getReader();
    const read = async () => new TextDecoder().decode((await reader.read()).value);
    const first = read();
    await vi.waitUntil(() => values.observed || gone.signal.aborted);
    return { values, gone, reader, read, first, toEvent };
  }

  it('keeps only the latest value for a client that is not reading, and the last survives completion', async () => {
    const { values, read, first, toEvent } = await open();
    values.next({ n: 0 });
    expect(await first).toBe('id: i\ndata: {"n":0}\n\n');
    for (let n = 1; n <= 1_000; n++) values.next({ n });
    values.complete();
    expect([await read(), await read()]).toEqual(['id: i\ndata: {"n":1000}\n\n', '']);
    expect(toEvent).toHaveBeenCalledTimes(2);
  });

  it.each([
    ['its body is cancelled', ({ reader }) => reader.cancel()],
    ['its request is aborted', ({ gone }) => gone.abort()],
    ['its source fails', ({ values }) => values.error(new Error('secret'))],
  ])('ends silently and unsubscribes when %s', async (_, end) => {
    const stream = await open();
    await end(stream);
    expect([await stream.first, stream.values.observed]).toEqual(['', false]);
  });

  it('never subscribes for a client that has already gone', async () => {
    const gone = new AbortController();
    gone.abort();
    const { first, values } = await open(gone);
    expect([await first, values.observed]).toEqual(['', false]);
  });
});

it('gives nobody a shared read that began before they came, or its failure', async () => {
  let reads = 0;
  const read = shareReads(async () => (++reads === 1 ? Promise.reject(new Error('first')) : reads));
  const answers = await Promise.allSettled([read('a'), read('a'), read('a')]);
  expect([...answers.map(({ value }) => value), await read('a')]).toEqual([undefined, 2, 2, 3]);
});
