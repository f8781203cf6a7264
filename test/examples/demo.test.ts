import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lastValueFrom, map, of, timer } from 'rxjs';
import { runSaga, toOutputs } from 'rxjs-juggle';
import { checkSaga } from 'rxjs-juggle/testing';
import { expect, it, onTestFinished } from 'vitest';
import { Cloud } from '../../docs/examples/demo/Cloud.js';
import { defineSagas } from '../../docs/examples/demo/sagas.js';
import { World } from '../engine/world.js';

const input = { name: 'orders' };
const PROVISIONED = [
  'cloud/backups/orders.sqlite',
  'cloud/credentials/orders.json',
  'cloud/databases/orders.sqlite',
  'cloud/databases/orders.0.sqlite',
  'cloud/databases/orders.1.sqlite',
  'cloud/proxies/orders.conf',
  'cloud/registry/orders.json',
  'cloud/registry/orders.0.json',
  'cloud/registry/orders.1.json',
];

function emptyCloud() {
  const folder = mkdtempSync(join(tmpdir(), 'demo-test-'));
  const cloud = new Cloud(join(folder, 'cloud'));
  const files = () => readdirSync(folder, { recursive: true }).filter((path) => path.split('/').length > 2);
  return {
    ...defineSagas(folder, 0),
    holds:
      (expected, version = 1) =>
      () => {
        expect(new Set(files())).toEqual(new Set(expected));
        for (const server of cloud.servers()) expect(cloud.versionOf(server)).toBe(version);
      },
    reminders: () => readFileSync(join(folder, 'reminders.txt'), 'utf8').trim().split('\n'),
    dispose: () => rmSync(folder, { recursive: true }),
  };
}

it('provision leaves all or nothing, under every fault', async () => {
  await checkSaga(
    () => {
      const { provision, holds, dispose } = emptyCloud();
      return { saga: provision, input, undone: holds([]), done: holds(PROVISIONED), dispose };
    },
    { signals: { 'ready/webhook': 'up' } },
  );
});

it('deprovision puts all back, until its irreversible step', async () => {
  await checkSaga(async () => {
    const { provision, deprovision, holds, dispose } = emptyCloud();
    await lastValueFrom(of(input).pipe(runSaga(provision), toOutputs()));
    return { saga: deprovision, input, undone: holds(PROVISIONED), done: holds([]), dispose };
  });
});

it('upgrade leaves every server registered, and all at one version, under every fault', async () => {
  await checkSaga(
    async () => {
      const { provision, upgrade, holds, dispose } = emptyCloud();
      await lastValueFrom(of(input).pipe(runSaga(provision), toOutputs()));
      return {
        saga: upgrade,
        input: { ...input, version: 2 },
        undone: holds(PROVISIONED),
        done: holds(PROVISIONED, 2),
        dispose,
      };
    },
    { signals: { 'approval/given': { by: 'me' } } },
  );
}, 180_000);

it('upgrade reminds each minute, until it is approved', async () => {
  const { provision, upgrade, reminders, dispose } = emptyCloud();
  onTestFinished(dispose);
  await lastValueFrom(of(input).pipe(runSaga(provision), toOutputs()));
  const world = new World();
  const scheduler = world.clock;
  const signals = () => timer(210_000, scheduler).pipe(map(() => ({ path: 'approval/given', value: { by: 'me' } })));

  const outputs = lastValueFrom(
    of({ ...input, version: 2 }).pipe(runSaga(upgrade, { scheduler, signals }), toOutputs()),
  );
  await world.run(600_000);

  expect((await outputs).approval).toEqual({ name: 'given', output: { by: 'me' } });
  expect(reminders()).toEqual(Array(3).fill('The upgrade of orders waits for your approval'));
});
