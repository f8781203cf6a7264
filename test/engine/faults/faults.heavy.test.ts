import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { read } from '../../../src/testing/store/calls.js';
import { postgres, type PostgresServer, startPostgres } from '../../support/postgres.js';
import { describeWith } from '../../support/programs.js';
import { audit } from './audit.js';
import { bundleWorker, Fleet, until } from './Fleet.js';
import { killAtRandom } from './killAtRandom.js';
import type { Target } from './target.js';

/** Where a test needs no lease to run out, none can. */
const [SHORT_LEASE, LONG_LEASE] = [600, 120_000];

let folder: string;
let bundle: string;
let fleets = 0;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'juggle-faults-'));
  bundle = await bundleWorker(folder);
  return () => rmSync(folder, { recursive: true });
});

async function openFleet(targetOf: (name: string) => Target, lease: number) {
  const name = `fleet${++fleets}`;
  const fleet = await Fleet.open(bundle, { target: targetOf(name), journal: join(folder, `${name}.journal`), lease });
  onTestFinished(() => fleet.close());

  const gate = join(folder, `${name}.gate`);
  const ids: string[] = [];
  const submit = async (count: number, gated = false) => {
    for (let n = 0; n < count; n++) {
      ids.push((await fleet.engine.submit('order', { fails: n % 3 === 2, gate: gated ? gate : undefined })).id);
    }
  };
  const count = (type: string, step?: string) => fleet.journal(type).filter((entry) => entry.step === step).length;
  const drained = () => until('all have ended', () => fleet.isDrained().catch(() => false));
  return { fleet, ids, submit, count, drained, openGate: () => writeFileSync(gate, '') };
}

function faultsOfAnyStore(targetOf: (name: string) => Target) {
  it('ends every execution legally though workers are killed at random', async () => {
    const { fleet } = await openFleet(targetOf, SHORT_LEASE);
    expect((await killAtRandom(fleet, 12, 1)).repeats).toBeGreaterThan(0);
  });

  it('goes on at step 140 of 150 when the worker is killed there', async () => {
    const { fleet, drained } = await openFleet(targetOf, LONG_LEASE);
    const { id } = await fleet.engine.submit('long', undefined);
    const first = await fleet.spawn({ trap: { step: 's140', signal: 'SIGKILL' } }).go();
    expect(await first.exit).toBe('SIGKILL');
    await fleet.database.store.moveLeases([{ id, epoch: 1 }], 0);
    await fleet.spawn().go();
    await drained();

    const steps = Array.from({ length: 150 }, (_, n) => `s${n + 1}`);
    expect(fleet.journal('do').map(({ step }) => step)).toEqual([...steps.slice(0, 140), ...steps.slice(139)]);
    expect(Object.keys((await fleet.engine.get(id))!.outputs)).toEqual(steps);
  });

  it('fences a worker that was frozen past its lease, which then works on', async () => {
    const { fleet, ids, submit, count, drained } = await openFleet(targetOf, SHORT_LEASE);
    await submit(1);
    const frozen = await fleet.spawn({ trap: { step: 'd', signal: 'SIGSTOP' } }).go();
    await until('it is frozen', () => count('do', 'd') > 0);
    const other = await fleet.spawn({ lease: LONG_LEASE }).go();
    await drained();
    expect(await other.stop('SIGTERM')).toBe(0);
    const stored = await read(fleet.database.store, ids[0]);

    const lost = count('leaseLost');
    frozen.process.kill('SIGCONT');
    await until('it has noticed', () => count('leaseLost') > lost);
    const { id } = await fleet.engine.submit('long', undefined);
    await until('it runs another', () => fleet.journal('done').some((entry) => entry.id === id));
    expect(await frozen.stop('SIGTERM')).toBe(0);

    expect(await read(fleet.database.store, ids[0])).toEqual(stored);
    expect(await fleet.engine.get(ids[0])).toMatchObject({ status: 'completed', outputs: { d: other.process.pid } });
    await audit(fleet, ids);
  });

  it('repeats no step in a rolling restart, and waits for no lease', async () => {
    const { fleet, ids, submit, count, drained } = await openFleet(targetOf, LONG_LEASE);
    const lastSteps = ['s40', 's80', 's120'];
    const old = lastSteps.map((step) => fleet.spawn({ trap: { step, signal: 'SIGTERM' } }));
    const newest = fleet.spawn();
    const { id: long } = await fleet.engine.submit('long', undefined);

    for (const [index, worker] of old.entries()) {
      await Promise.all([worker.go(), submit(12)]);
      await until('it is told to close', () => count('do', lastSteps[index]) > 0);
    }
    await newest.go();
    await drained();

    expect(await Promise.all(old.map(({ exit }) => exit))).toEqual([0, 0, 0]);
    expect(await audit(fleet, ids)).toBe(0);
    const steps = fleet.journal('do').filter(({ id }) => id === long);
    expect(steps).toHaveLength(150);
    expect(new Set(steps.map(({ worker }) => worker)).size).toBe(4);
  });

  it('lets several workers migrate an empty database at once', async () => {
    const { fleet, ids, submit, drained } = await openFleet(targetOf, LONG_LEASE);
    const workers = Array.from({ length: 4 }, () => fleet.spawn());
    await Promise.all(workers.map(({ loaded }) => loaded));
    await Promise.all([...workers.map((worker) => worker.go()), submit(20)]);
    await drained();

    expect(await Promise.all(workers.map((worker) => worker.stop('SIGTERM')))).toEqual([0, 0, 0, 0]);
    expect(fleet.journal('storeFailed')).toEqual([]);
    expect(await audit(fleet, ids)).toBe(0);
  });
}

describe('on SQLite, the engine', () => faultsOfAnyStore((name) => ({ file: join(folder, `${name}.db`) })));

describeWith(postgres, 'on PostgreSQL, the engine', () => {
  let server: PostgresServer;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server.stop());
  const targetOf = (schema: string) => ({ url: server.url, schema });

  faultsOfAnyStore(targetOf);

  /** Five orders in the middle of step `b`. */
  async function busy(lease: number) {
    const opened = await openFleet(targetOf, lease);
    await opened.submit(5, true);
    const worker = await opened.fleet.spawn().go();
    await until('all five wait', () => opened.count('stepCompleted', 'c') >= 5);
    return { ...opened, worker };
  }

  it('repeats nothing when the server is restarted within the lease', async () => {
    const { fleet, ids, count, drained, openGate, worker } = await busy(LONG_LEASE);
    await server.halt('fast');
    openGate();
    await until('the steps have ended unrecorded', () => count('done', 'b') === 5 && count('storeFailed') > 5);
    expect(count('do', 'd')).toBe(0);
    await server.restart();
    await drained();

    expect(await audit(fleet, ids)).toBe(0);
    expect(await worker.stop('SIGTERM')).toBe(0);
  });

  it('rolls nothing back when the server crashes and stays down past the lease', async () => {
    const { fleet, ids, count, drained, openGate, worker } = await busy(1_500);
    const lost = count('leaseLost');
    await server.halt('immediate');
    await until('the leases have run out', () => count('leaseLost') > lost);
    await server.restart();
    openGate();
    await drained();

    expect(await audit(fleet, ids)).toBeGreaterThan(0);
    expect(await worker.stop('SIGTERM')).toBe(0);
  });

  it('repeats nothing when every backend is ended, again and again', async () => {
    const { fleet, ids, submit, drained, openGate, worker } = await busy(LONG_LEASE);
    await submit(10);
    const endBackends = () =>
      fleet.database.exec(
        `select pg_terminate_backend(pid) from pg_stat_activity
         where backend_type = 'client backend' and pid <> pg_backend_pid()`,
      );
    await endBackends();
    openGate();
    await until('a call has failed', async () => {
      await endBackends().catch(() => {});
      return fleet.journal('storeFailed').length > 0;
    });
    await drained();

    expect(await audit(fleet, ids)).toBe(0);
    expect(await worker.stop('SIGTERM')).toBe(0);
  });
});
