import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineSaga, type StepContext } from 'rxjs-juggle';
import { z } from 'zod';
import { Cloud } from './Cloud.js';
import { timeOf, type Trouble, troubledSteps, troubleIn } from './trouble.js';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** A name becomes part of a path, so it can hold no dot and no slash. */
export const databaseName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,39}$/, 'Use 1 to 40 lowercase letters, digits and hyphens, starting with a letter');

/** What a saga for one server of a cluster is given. */
interface Member extends Trouble {
  name: string;
  server: string;
}

/** The sagas of a provider that lives in `folder`, and takes `pace` ms for each call. */
export function defineSagas(folder: string, pace: number) {
  const provider = openProvider(folder, pace);
  return {
    provision: defineProvision(provider),
    upgrade: defineUpgrade(provider),
    deprovision: defineDeprovision(provider),
    inventory: defineSaga('inventory').step('servers', { execute: () => provider.cloud.servers() }),
  };
}

type Provider = ReturnType<typeof openProvider>;

/** The cloud, and the nodes that several sagas share. */
function openProvider(folder: string, pace: number) {
  const cloud = new Cloud(join(folder, 'cloud'));
  const call = troubledSteps(join(folder, 'outages'), pace);
  return {
    cloud,
    call,
    pace,
    remind: (text: string) => appendFileSync(join(folder, 'reminders.txt'), `${text}\n`),
    find: {
      execute({ input: { name } }: StepContext<{ name: string }>) {
        if (cloud.creatorOf(name) === undefined) throw new Error(`There is no database "${name}"`);
        return { replicas: cloud.replicasOf(name), version: cloud.versionOf(name) };
      },
    },
    ready: {
      check(context: StepContext<Omit<Member, 'server'> & Partial<Member>>) {
        const { input, path } = context;
        const { server = input.name } = input;
        if (input.fail === path) throw new Error(`The server ${server} crashed as it started`);
        return cloud.uptimeOf(server) >= timeOf(context, 4 * pace);
      },
      every: 1_500,
      deadline: 5 * MINUTE,
    },
    register: call({
      execute: ({ input }: StepContext<Member>) => cloud.register(input.server),
      compensate: ({ input }) => cloud.remove('registry', input.server),
    }),
  };
}

function defineProvision({ cloud, call, ready, register }: Provider) {
  const replica = defineSaga('replica')
    .input<Member>()
    .step(
      'create',
      call({
        execute: ({ input }) => cloud.createReplica(input.server, input.name),
        compensate: ({ input }) => cloud.remove('databases', input.server),
      }),
    )
    .poll('ready', ready)
    .step('register', register);

  const inReplicas = ['create', 'ready', 'register'].map((step) => `replicas/N/${step}`);
  return (
    defineSaga('provision')
      .input(
        z.strictObject({
          name: databaseName,
          replicas: z.int().min(0).max(1_000).default(2),
          ...troubleIn('database', ...inReplicas, 'proxy', 'credentials', 'ready/polled', 'register', 'backup'),
        }),
      )
      .step(
        'database',
        call({
          execute: ({ input, executionId }) => cloud.createDatabase(input.name, executionId),
          // A failed step is compensated too. If it failed because the name was taken, that database must stay.
          compensate: ({ input, executionId }) => {
            if (cloud.creatorOf(input.name) === executionId) cloud.remove('databases', input.name);
          },
        }),
      )
      .each('replicas', {
        saga: replica,
        items: ({ input }) =>
          Array.from({ length: input.replicas }, (_, index) => ({ ...input, server: `${input.name}.${index}` })),
        maxConcurrent: 3,
        weight: 3,
      })
      .parallel((group) =>
        group
          .step(
            'proxy',
            call({
              execute: ({ input }) => cloud.configureProxy(input.name),
              compensate: ({ input }) => cloud.remove('proxies', input.name),
            }),
          )
          .step(
            'credentials',
            call({
              execute: ({ input }) => cloud.issueCredentials(input.name),
              compensate: ({ input }) => cloud.remove('credentials', input.name),
            }),
          ),
      )
      // The provider's webhook says that the primary is up. In case that is lost, the saga also asks.
      .race('ready', (race) => race.poll('polled', ready).waitFor('webhook'))
      .step(
        'register',
        call({
          execute: ({ input }) => cloud.register(input.name),
          compensate: ({ input }) => cloud.remove('registry', input.name),
        }),
      )
      .step(
        'backup',
        call({
          execute: ({ input }) => cloud.backUp(input.name),
          compensate: ({ input }) => cloud.remove('backups', input.name),
        }),
      )
  );
}

/** One server at a time is out of the registry. To refuse the approval, cancel: the replicas then go back. */
function defineUpgrade({ cloud, call, find, ready, register, remind }: Provider) {
  const upgradeServer = defineSaga('upgradeServer')
    .input<Member & { from: number; version: number }>()
    .step(
      'drain',
      call({
        execute: ({ input }) => cloud.remove('registry', input.server),
        compensate: ({ input }) => cloud.register(input.server),
      }),
    )
    .step(
      'install',
      call({
        execute: ({ input }) => cloud.install(input.server, input.version),
        compensate: ({ input }) => cloud.install(input.server, input.from),
      }),
    )
    .poll('ready', ready)
    .step('register', register);

  const reminder = defineSaga('reminder')
    .input<string>()
    .sleep('pause', { due: MINUTE })
    .step('remind', { execute: ({ input }) => remind(`The upgrade of ${input} waits for your approval`) });

  const paths = ['drain', 'install', 'ready', 'register'].flatMap((step) => [`replicas/N/${step}`, `primary/${step}`]);
  return defineSaga('upgrade')
    .input(z.strictObject({ name: databaseName, version: z.int().min(1).max(999), ...troubleIn(...paths) }))
    .step('find', find)
    .each('replicas', {
      saga: upgradeServer,
      items: ({ input, outputs: { find: found } }) =>
        found.replicas.map((server) => ({ ...input, server, from: found.version })),
      weight: 4,
    })
    .race('approval', (race) =>
      race
        .waitFor('given', { schema: z.strictObject({ by: z.string().min(1).max(100) }), deadline: 3 * DAY })
        .repeat('reminders', { saga: reminder, next: ({ input }) => input.name }),
    )
    .child('primary', {
      saga: upgradeServer,
      input: ({ input, outputs }) => ({ ...input, server: input.name, from: outputs.find.version }),
      weight: 2,
    });
}

/** Until the grace period is over, the cluster is only out of reach, and a cancel brings it back. */
function defineDeprovision({ cloud, call, find, pace }: Provider) {
  return defineSaga('deprovision')
    .input(
      z.strictObject({
        name: databaseName,
        /** In seconds. */
        grace: z
          .number()
          .min(0)
          .max((30 * DAY) / 1000)
          .optional(),
        ...troubleIn('unregister', 'proxy', 'drop', 'cleanup'),
      }),
    )
    .step('find', find)
    .step(
      'unregister',
      call({
        execute: ({ input, outputs }) => {
          for (const server of [input.name, ...outputs.find.replicas]) cloud.remove('registry', server);
        },
        compensate: ({ input, outputs }) => {
          for (const server of [input.name, ...outputs.find.replicas]) cloud.register(server);
        },
      }),
    )
    .step(
      'proxy',
      call({
        execute: ({ input }) => cloud.remove('proxies', input.name),
        compensate: ({ input }) => cloud.configureProxy(input.name),
      }),
    )
    .sleep('grace', { due: ({ input }) => (input.grace === undefined ? 30 * pace : input.grace * 1000) })
    .step('drop', {
      ...call({
        execute: ({ input, outputs }) => {
          for (const server of [...outputs.find.replicas, input.name]) cloud.remove('databases', server);
        },
      }),
      irreversible: true,
    })
    .step(
      'cleanup',
      call({
        execute: ({ input }) => {
          cloud.remove('credentials', input.name);
          cloud.remove('backups', input.name);
        },
      }),
    );
}
