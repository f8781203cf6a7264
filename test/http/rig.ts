import { first, Subject } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { createApi } from 'rxjs-juggle/http';
import { onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { expectDocumented, expectSchema } from './contract.js';
import { nameOf } from '../engine/storeCalls.js';

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

export { OPTIONAL_ACTIONS as ALL_ACTIONS } from '../../src/http/Api.js';

/** An API on a real engine. Every answer that `send` gets is checked against the OpenAPI document. */
export function rig({ sagas = [], store: real = memoryStore(), lease, engine: given, ...config } = {}) {
  const world = { storeIsDown: false, undoFails: true, storeCalls: [], reported: [] };
  const opened = new Subject();
  const waiting = new Set();
  const gate = (name) => ({
    interruptible: true,
    execute: ({ executionId }) => {
      waiting.add(`${executionId}/${name}`);
      return opened.pipe(first((key) => key === `${executionId}/${name}`));
    },
  });

  const standard = [
    defineSaga('echo').step('copy', { execute: ({ input }) => input }),
    defineSaga('typed')
      .input(z.object({ name: z.string(), ports: z.array(z.number()).optional() }))
      .step('only', { execute: () => {} }),
    defineSaga('gated').step('first', gate('first')).step('second', gate('second')),
    defineSaga('fragile')
      .step('build', {
        execute: () => 'secret output',
        compensate: () => world.undoFails && Promise.reject(new RangeError('secret undo')),
        compensateConfig: { retry: 1 },
      })
      .step('break', {
        execute: () => Promise.reject(Object.assign(new TypeError('secret failure'), { code: 'secret code' })),
        retry: 2,
      }),
  ];

  const store = new Proxy(real, {
    get: (_, name) =>
      typeof real[name] !== 'function' || name === 'retire'
        ? real[name]
        : async (...args) => {
            world.storeCalls.push(nameOf(name, args));
            if (world.storeIsDown) throw new Error('connect to secret-host refused');
            return real[name](...args);
          },
  });
  const engine = given ?? createEngine({ sagas: [...standard, ...sagas], store, lease, period: 20 });
  const api = createApi(engine, { authorize: () => true, onError: (error) => world.reported.push(error), ...config });
  const base = config.basePath?.replace(/\/$/, '') ?? '';

  async function send(method, path, init = {}) {
    const response = await api.fetch(new Request(`http://api.test${base}${path}`, { method, duplex: 'half', ...init }));
    const type = response.headers.get('content-type') ?? '';
    const isStream = type === 'text/event-stream';
    const text = isStream ? '' : await response.text();
    const body = type.endsWith('json') ? JSON.parse(text) : text || undefined;
    expectDocumented(method, path, response, body);
    return {
      status: response.status,
      headers: response.headers,
      body,
      stream: isStream ? eventsOf(response) : undefined,
    };
  }
  const get = (path, headers = {}) => send('GET', path, { headers });
  const postRaw = (path, body, headers = {}) =>
    send('POST', path, { body, headers: { 'content-type': 'application/json', ...headers } });
  const post = (path, body = {}, headers = {}) => postRaw(path, JSON.stringify(body), headers);

  const until = (id, status) =>
    eventually(async () => {
      const execution = await engine.get(id);
      if (execution.status !== status) throw new Error(`${id} is ${execution.status}`);
    });
  const work = () => {
    const worker = engine.work({ maxConcurrent: 10 }).subscribe();
    onTestFinished(() => worker.unsubscribe());
    return worker;
  };
  /** Lets a step of a `gated` execution complete. */
  const pass = async (id, step) => {
    await eventually(() => {
      if (!waiting.has(`${id}/${step}`)) throw new Error(`${step} has not started`);
    });
    opened.next(`${id}/${step}`);
  };
  /** Stores an execution, and runs it until it has this status. */
  const run = async (saga, id, status, { input = 'secret input', ...options } = {}) => {
    await engine.submit(saga, input, { id, ...options });
    const worker = work();
    await until(id, status);
    worker.unsubscribe();
  };

  return { world, engine, api, send, get, post, postRaw, work, until, pass, run };
}

function eventsOf(response) {
  const reader = response.body.getReader();
  onTestFinished(() => reader.cancel());
  const nextText = async () => {
    const { done, value } = await reader.read();
    return done ? undefined : new TextDecoder().decode(value);
  };
  const next = async () => {
    const text = await nextText();
    if (text === undefined) return undefined;
    if (text.startsWith(':')) return next();
    const [, id, json] = /^id: ([^\n]+)\ndata: ([^\n]+)\n\n$/.exec(text);
    const data = JSON.parse(json);
    expectSchema('Execution', data);
    return { id, data };
  };
  const rest = async () => {
    const event = await next();
    return event ? [event, ...(await rest())] : [];
  };
  return { nextText, next, rest, cancel: () => reader.cancel() };
}
