import { createHash } from 'node:crypto';
import { defineSaga, type Saga } from 'rxjs-juggle';
import { createEngine, type Store } from 'rxjs-juggle/engine';

const MINUTE = 60_000;

export interface Cloud {
  create(name: string): Promise<void>;
  remove(name: string): Promise<void>;
  hostIfReady(name: string): Promise<string | undefined>;
  register(host: string): Promise<void>;
  deregister(host: string): Promise<void>;
}

export function defineCluster(cloud: Cloud) {
  const replica = defineSaga('replica')
    .input<string>()
    .step('create', { execute: ({ input }) => cloud.create(input), compensate: ({ input }) => cloud.remove(input) })
    .poll('host', { check: ({ input }) => cloud.hostIfReady(input), every: 10_000, deadline: 20 * MINUTE })
    .step('register', {
      execute: ({ outputs }) => cloud.register(outputs.host),
      compensate: ({ outputs }) => cloud.deregister(outputs.host),
    });

  const cluster = defineSaga('cluster')
    .input<{ zones: string[] }>()
    .step('network', { execute: () => cloud.create('network'), compensate: () => cloud.remove('network') })
    .each('replicas', { saga: replica, items: ({ input }) => input.zones, maxConcurrent: 2 })
    .child('standby', { saga: replica, input: () => 'standby' });
  return cluster;
}

export function defineCopy(copyPage: (page: number) => Promise<{ nextPage?: number }>) {
  const page = defineSaga('page')
    .input<number>()
    .step('copy', { execute: ({ input }) => copyPage(input) });

  const copy = defineSaga('copy').repeat('pages', {
    saga: page,
    next: ({ previous }) => (previous ? previous.copy.nextPage : 1),
  });
  return copy;
}

export function defineNightly(backup: Saga<string>, store: Store) {
  const idFor = (key: string) => createHash('sha256').update(key).digest('hex');
  const unfinished = ['pending', 'running', 'compensating'];

  const nightly = defineSaga('nightly')
    .input<string[]>()
    .step('ids', {
      execute: async ({ input, idempotencyKey }): Promise<string[]> => {
        const entries = input.map((name) => ({ saga: 'backup', input: name, id: idFor(`${idempotencyKey}/${name}`) }));
        return (await engine.submitMany(entries)).map(({ id }) => id);
      },
    })
    .poll('statuses', {
      check: async ({ outputs }): Promise<string[] | false> => {
        const statuses = await Promise.all(outputs.ids.map(async (id) => (await engine.get(id))?.status ?? 'pruned'));
        return !statuses.some((status) => unfinished.includes(status)) && statuses;
      },
      every: MINUTE,
    });
  const engine = createEngine({ sagas: [nightly, backup], store });
  return nightly;
}
