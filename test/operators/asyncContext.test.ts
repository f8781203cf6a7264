import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as turn } from 'node:timers/promises';
import { BehaviorSubject, defer, NEVER, of, Subject } from 'rxjs';
import {
  batchMap,
  consumeQueue,
  createLimiter,
  defineSaga,
  ingest,
  juggleFrom,
  juggleMap,
  processTasks,
  runSaga,
  withLimiter,
} from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { memoryQueue } from 'rxjs-juggle/testing';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { backlog, raise, timeline } from '../support/timeline.js';

const tenant = new AsyncLocalStorage<string>();
const as = <T>(name: string, act: () => T) => tenant.run(name, act);
let seen: string[];
const note = (what: unknown) => void seen.push(`${String(what)} in ${tenant.getStore()}`);
const noted = (count: number) => vi.waitFor(() => expect(seen).toHaveLength(count), { interval: 1, timeout: 30_000 });

beforeEach(() => void (seen = []));

describe("a limiter's work runs in its subscriber's context", () => {
  it('though another frees the permit', async () => {
    const limiter = as('maker', () => createLimiter({ maxConcurrent: 1 }));
    for (const name of 'abc') {
      const work = defer(async () => note(name)).pipe(withLimiter(limiter));
      as(name, () => work.subscribe(() => note(`${name}'s result`)));
    }
    await noted(6);
    expect(seen).toEqual(['a', 'b', 'c'].flatMap((name) => [`${name} in ${name}`, `${name}'s result in ${name}`]));
  });

  it('and is cleared in it', () => {
    const limiter = createLimiter({ maxConcurrent: 1 });
    for (const name of 'ab') as(name, () => NEVER.pipe(withLimiter(limiter)).subscribe({ error: () => note(name) }));
    as('admin', () => limiter.clear());
    expect(seen).toEqual(['b in b']);
  });
});

describe('the work of juggleMap and its kin', () => {
  it("runs in the context of whoever gave the input, and so do its values, also if they're held back", async () => {
    const [inputs, first] = [new Subject<string>(), new Subject<string>()];
    const project = (name: string) => (note(name), name === 'a' ? first : Promise.resolve(`${name}'s result`));
    inputs.pipe(juggleMap(project, { maxConcurrent: 2, ordered: true })).subscribe(note);
    for (const name of 'abc') as(name, () => inputs.next(name));
    await noted(3);
    as('x', () => first.complete());
    await noted(5);
    expect(seen).toEqual(['a in a', 'b in b', 'c in c', "b's result in b", "c's result in c"]);
  });

  it("runs in the subscription's context if it is a batch or was read, whatever earlier work entered", async () => {
    const inputs = new Subject<string>();
    const project = async (input: unknown) => (note(input), tenant.enterWith('leaked'));
    as('batcher', () => inputs.pipe(batchMap(project, { maxSize: 1, maxWait: 0 })).subscribe());
    for (const name of 'ab') as(name, () => inputs.next(name));
    await noted(2);
    as('reader', () => juggleFrom('cd', project, { maxConcurrent: 1 }).subscribe());
    await noted(4);
    expect(seen).toEqual(['a in batcher', 'b in batcher', 'c in reader', 'd in reader']);
  });
});

describe("what a processor pulls runs in its subscription's context", () => {
  it('whoever wakes it, raises its limit, ends a task or a retry delay, or closes it', async () => {
    const [wakes, finish, retryNow, close] = [new Subject<void>(), new Subject(), new Subject(), new Subject<void>()];
    const maxConcurrent = new BehaviorSubject(0);
    const next = backlog('abc');
    const events = wakes.pipe(
      processTasks({
        pull: (limit) => (note('pull'), next(limit)),
        process: (task, { attempt }) => (note(task), task === 'a' ? finish : attempt === 1 ? raise('no') : turn()),
        retry: { delay: () => retryNow },
        release: () => note('release'),
        prefetch: 2,
        maxConcurrent,
        close,
      }),
    );
    as('worker', () => timeline(events));
    as('x', () => wakes.next());
    as('x', () => maxConcurrent.next(1));
    await turn();
    as('x', () => finish.complete());
    await vi.waitFor(() => expect(retryNow.observed).toBe(true));
    as('x', () => retryNow.next(0));
    as('x', () => close.next());
    expect(seen.filter((line) => line !== 'pull in worker')).toEqual(
      ['a', 'b', 'b', 'release'].map((what) => `${what} in worker`),
    );
  });

  it('whatever an earlier task entered', async () => {
    const process = async (task: string) => {
      note(task);
      tenant.enterWith(task);
    };
    as('worker', () => timeline(of(0).pipe(processTasks({ pull: backlog('ab'), process, maxConcurrent: 1 }))));
    await noted(2);
    expect(seen).toEqual(['a in worker', 'b in worker']);
  });

  it('as does a checkpoint, whoever ends its batch', async () => {
    const batch = new Subject<void>();
    const fetchAfter = () => ({ items: [1], cursor: 1, done: true });
    const feed = ingest({ from: 0, fetchAfter, processBatch: () => batch, checkpoint: () => note('checkpoint') });
    as('worker', () => timeline(of(0).pipe(feed)));
    await vi.waitFor(() => expect(batch.observed).toBe(true));
    as('x', () => batch.complete());
    expect(seen).toEqual(['checkpoint in worker']);
  });

  it('as do a message and its ack', async () => {
    const queue = memoryQueue();
    const wakes = new Subject<void>();
    const ack: typeof queue.ack = (messages) => (note('ack'), queue.ack(messages));
    const consumer = consumeQueue({ ...queue, ack }, { process: ({ body }) => note(body), maxConcurrent: 1 });
    const subscription = as('worker', () => wakes.pipe(consumer).subscribe());
    await as('sender', () => queue.send(['a']).then(() => wakes.next()));
    await noted(2);
    subscription.unsubscribe();
    expect(seen).toEqual(['a in worker', 'ack in worker']);
  });

  it("as do the engine's steps, whoever submits", async () => {
    const saga = defineSaga('job')
      .input<string>()
      .step('one', { execute: ({ input }) => note(input) });
    const engine = createEngine({ sagas: [saga], store: memoryStore() });
    const worker = as('worker', () => engine.work({ maxConcurrent: 3 }).subscribe());
    await Promise.all(['a', 'b', 'c'].map((name) => as(name, () => engine.submit('job', name))));
    await noted(3);
    worker.unsubscribe();
    expect(seen.sort()).toEqual(['a in worker', 'b in worker', 'c in worker']);
  });
});

describe("an execution of runSaga runs in the context of its input's emitter", () => {
  it('from its schema to its rollback, though it queued behind another', async () => {
    const validate = (value: unknown) => (note(value), { value: value as string });
    const saga = defineSaga('job')
      .input({ '~standard': { version: 1, vendor: 'test', validate } })
      .step('one', {
        when: ({ input }) => (note(input), true),
        execute: async ({ input }) => (note(input), raise('no')),
        retry: 1,
        compensate: ({ input }) => note(input),
      });
    const inputs = new Subject<string>();
    as('subscriber', () => inputs.pipe(runSaga(saga)).subscribe());
    for (const name of 'abc') as(name, () => inputs.next(name));
    await noted(15);
    expect(new Set(seen)).toEqual(new Set(['a in a', 'b in b', 'c in c']));
  });

  it('whoever ends its step, or cancels it', async () => {
    const [inputs, finish, cancel] = [new Subject<void>(), new Subject<void>(), new Subject<void>()];
    const saga = defineSaga('job')
      .step('one', { execute: () => finish, onComplete: () => note('onComplete'), compensate: () => note('undo') })
      .step('two', { execute: () => (note('two'), NEVER), interruptible: true });
    inputs.pipe(runSaga(saga, { cancel })).subscribe();
    as('a', () => inputs.next());
    await vi.waitFor(() => expect(finish.observed).toBe(true));
    as('x', () => finish.complete());
    await noted(2);
    as('x', () => cancel.next());
    await noted(3);
    expect(seen).toEqual(['onComplete in a', 'two in a', 'undo in a']);
  });
});
