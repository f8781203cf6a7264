import type pg from 'pg';
import { backoff, defineSaga } from 'rxjs-juggle';
import { type Cloud, CloudError } from './cloud.js';
import { writeOnce } from './database.js';

export interface Surroundings {
  pool: pg.Pool;
  cloud: Cloud;
  /** What the cloud allows, over all workers. */
  callsPerSecond: number;
  scheduleBackups: (cluster: string) => Promise<void>;
}

interface OfCluster {
  cluster: string;
}

const DAY = 86_400_000;
const OUT_OF_CAPACITY = 507;

const growingDelay = backoff({ max: 60_000 });
const retry = {
  count: 10,
  when: (error: unknown) => error instanceof CloudError && [429, 500, 502, 503, 504].includes(error.status),
  delay: (error: unknown, count: number) =>
    (error instanceof CloudError && error.retryAfter) || growingDelay(error, count),
};

/** What a service that hosts database clusters does in the background. */
export function defineSagas({ pool, cloud, callsPerSecond, scheduleBackups }: Surroundings) {
  // Failovers have a share of their own, so that they never wait behind routine calls. A tenth is left unused.
  const routine = { name: 'cloud', count: Math.floor(0.8 * callsPerSecond), per: 1_000 };
  const urgent = { name: 'cloud-urgent', count: Math.ceil(0.1 * callsPerSecond), per: 1_000 };
  const call = (action: string) => {
    return ({ input, idempotencyKey }: { input: OfCluster; idempotencyKey: string }) =>
      cloud(action, input.cluster, idempotencyKey);
  };

  const provision = defineSaga('provision', {
    onFailure: (error) => (error instanceof CloudError && error.status === OUT_OF_CAPACITY ? 'rollBack' : 'hold'),
  })
    .input<OfCluster>()
    .step('create', { execute: call('create'), compensate: call('destroy'), rate: routine, retry })
    .step('boot', { execute: call('boot'), rate: routine, retry })
    .step('scheduleBackups', { execute: ({ input }) => scheduleBackups(input.cluster), retry: 5 });

  const backup = defineSaga('backup', { keep: 7 * DAY })
    .input<OfCluster>()
    .step('snapshot', { execute: call('snapshot'), rate: routine, retry });

  const failover = defineSaga('failover')
    .input<OfCluster>()
    .step('promote', { execute: call('promote'), rate: urgent, retry });

  const configure = defineSaga('configure', { keep: 7 * DAY })
    .input<OfCluster & { profile: string }>()
    .step('apply', {
      execute: ({ input, idempotencyKey }) => cloud(`apply-${input.profile}`, input.cluster, idempotencyKey),
      rate: routine,
      retry,
    });

  const addDisk = defineSaga('addDisk', { onFailure: 'hold' })
    .input<OfCluster>()
    .step('attach', { execute: call('attach'), rate: routine, retry })
    .step('record', {
      execute: ({ input, idempotencyKey }) =>
        writeOnce(pool, idempotencyKey, 'update clusters set disks = disks + 1 where name = $1', [input.cluster]),
      retry: { count: 5, delay: growingDelay },
    });

  return [provision, backup, failover, configure, addDisk];
}
