import type pg from 'pg';
import { createEngine } from 'rxjs-juggle/engine';
import { postgresStore } from 'rxjs-juggle/postgres';
import type { Cloud } from './cloud.js';
import { inTransaction, TABLES } from './database.js';
import { defineSagas } from './sagas.js';

/** Every process of the service begins with this. */
export function openService(pool: pg.Pool, cloud: Cloud, { callsPerSecond = 50, lease = 30_000 } = {}) {
  const sagas = defineSagas({ pool, cloud, callsPerSecond, scheduleBackups });
  const engine = createEngine({ sagas, store: postgresStore(pool), lease });

  /** Prepares a new database. */
  async function install(): Promise<void> {
    await pool.query(TABLES);
    await engine.setLimit('provision', { maxActive: 5 });
    await engine.endings('billing');
  }

  async function createCluster(cluster: string, customer: string, region = 'eu'): Promise<void> {
    const options = { owner: customer, partition: cluster, labels: { region } };
    await inTransaction(pool, async (client) => {
      await engine.submit('provision', { cluster }, { ...options, transaction: client });
      await client.query('insert into clusters (name, customer) values ($1, $2)', [cluster, customer]);
    });
  }

  async function scheduleBackups(cluster: string): Promise<void> {
    await engine.schedule(`backup:${cluster}`, {
      cron: '30 2 * * *',
      timezone: 'Europe/Berlin',
      saga: 'backup',
      input: { cluster },
      partition: cluster,
    });
  }

  async function backUpNow(clusters: string[]): Promise<void> {
    await engine.submitMany(clusters.map((cluster) => ({ saga: 'backup', input: { cluster }, partition: cluster })));
  }

  async function failOver(cluster: string): Promise<void> {
    await engine.submit('failover', { cluster }, { partition: cluster, priority: 100 });
  }

  async function changeProfile(cluster: string, profile: string): Promise<void> {
    await engine.submit('configure', { cluster, profile }, { partition: cluster, supersede: cluster, delay: 3_000 });
  }

  async function addDisk(cluster: string, requestId: string): Promise<void> {
    await engine.submit('addDisk', { cluster }, { id: requestId, partition: cluster });
  }

  return { engine, install, createCluster, backUpNow, failOver, changeProfile, addDisk };
}
