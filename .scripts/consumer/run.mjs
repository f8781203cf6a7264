// Runs in an app that has installed the package. The arguments name the imports to try beside the main one.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { lastValueFrom, of, toArray } from 'rxjs';

const require = createRequire(import.meta.url);
const entries = ['rxjs-juggle', ...process.argv.slice(2).map((name) => `rxjs-juggle/${name}`)];

function forgetModules() {
  for (const file of Object.keys(require.cache)) delete require.cache[file];
}

function entriesThatLoad(dependency) {
  return entries.filter((entry) => {
    forgetModules();
    require(entry);
    return Object.keys(require.cache).some((file) => file.includes(`node_modules/${dependency}/`));
  });
}

async function runOperators({ defineSaga, processTasks, runSaga }, telemetry) {
  const backlog = [1, 2, 3];
  const tasks = processTasks({
    maxConcurrent: 2,
    telemetry,
    pull: (limit) => backlog.splice(0, limit),
    process: async (n) => n * 2,
  });
  const taskEvents = await lastValueFrom(of(0).pipe(tasks, toArray()));
  assert.deepEqual(
    taskEvents.filter(({ type }) => type === 'taskCompleted').map(({ result }) => result),
    [2, 4, 6],
  );

  const undone = [];
  const saga = defineSaga('trip')
    .step('book', { execute: async () => 'seat 7', compensate: ({ output }) => undone.push(output) })
    .step('pay', { execute: () => Promise.reject(new Error('declined')) });
  const ending = await lastValueFrom(of(undefined).pipe(runSaga(saga)));
  assert.deepEqual([ending.type, ending.error.message, undone], ['failed', 'declined', ['seat 7']]);
}

async function storeEncrypted({ aesGcm, createEngine, memoryStore }, { defineSaga }) {
  const store = memoryStore();
  const codec = aesGcm({ keys: [{ id: 'first', key: crypto.getRandomValues(new Uint8Array(32)) }] });
  const engine = createEngine({ sagas: [defineSaga('job').step('only', { execute() {} })], store, codec });
  const { id } = await engine.submit('job', 'hunter2');
  assert.equal((await engine.get(id)).input, 'hunter2');
  assert.doesNotMatch(JSON.stringify(await store.read([{ id }])), /hunter2/);
}

async function servePage({ createEngine, memoryStore }, { createApi }) {
  const api = createApi(createEngine({ sagas: [], store: memoryStore() }), { authorize: () => true });
  const get = (path) => api.fetch(new Request(`http://localhost${path}`));
  assert.match(await (await get('/')).text(), /<script type="module">/);
  assert.deepEqual(await (await get('/executions')).json(), { executions: [] });
}

// One value for each name, however it is loaded and from whichever entry: `instanceof` depends on it.
const exported = new Map();
for (const entry of entries) {
  const [imported, required] = [await import(entry), require(entry)];
  assert.notDeepEqual(Object.keys(required), [], `${entry} exports nothing`);
  for (const [name, value] of Object.entries(required)) {
    assert.equal(imported[name], value, `${name} of ${entry} differs between import and require`);
    assert.equal(exported.get(name) ?? value, value, `${name} of ${entry} is a second copy`);
    exported.set(name, value);
  }
}
assert.ok(exported.get('CancelledError').prototype instanceof Error);

for (const load of [(entry) => import(entry), require]) {
  const otel = entries.includes('rxjs-juggle/otel') ? await load('rxjs-juggle/otel') : undefined;
  await runOperators(await load('rxjs-juggle'), otel?.openTelemetry());
  await storeEncrypted(await load('rxjs-juggle/engine'), await load('rxjs-juggle'));
}
if (entries.includes('rxjs-juggle/http')) await servePage(require('rxjs-juggle/engine'), require('rxjs-juggle/http'));

assert.deepEqual(entriesThatLoad('@ungap'), ['rxjs-juggle/testing', 'rxjs-juggle/engine']);
assert.deepEqual(
  entriesThatLoad('@opentelemetry'),
  entries.filter((entry) => entry === 'rxjs-juggle/otel'),
);
console.log(`${entries.join(', ')}: work under import and require`);
