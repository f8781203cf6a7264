import { deepStrictEqual as equal } from 'node:assert';
import { map, type Observable, of } from 'rxjs';
import { defineSaga, runSaga } from 'rxjs-juggle';
import { testEngine } from 'rxjs-juggle/testing';
import { z } from 'zod';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** Each database is in one state, and setting the same state again does no harm. */
export function fakeCloud() {
  const states = new Map<string, string>();
  return {
    states,
    set: async (name: string, state: string) => void states.set(name, state),
    remove: async (name: string) => void states.delete(name),
    hostIfReady: async (name: string) => (states.get(name) === 'ready' ? `${name}.test` : undefined),
  };
}

type Cloud = ReturnType<typeof fakeCloud>;

function defineUpgrade(cloud: Cloud) {
  const upgrade = defineSaga('upgrade')
    .input<string>()
    .waitFor('approval', { schema: z.object({ by: z.string() }), deadline: 3 * DAY })
    .step('apply', {
      execute: ({ input, outputs }) => cloud.set(input, `upgraded by ${outputs.approval.by}`),
      compensate: ({ input }) => cloud.set(input, 'ready'),
    });
  return upgrade;
}

export async function testApproval(cloud: Cloud) {
  const upgrade = defineUpgrade(cloud);
  const { engine, advance, close } = testEngine({ sagas: [upgrade] });
  const { id } = await engine.submit('upgrade', 'db');
  await advance(2 * DAY);
  equal((await engine.get(id))?.waitingFor, ['approval']);

  await engine.saga('upgrade').signal(id, 'approval', { by: 'ada' });
  await advance();
  equal(cloud.states.get('db'), 'upgraded by ada');
  await close();
}

export function upgradeInMemory(cloud: Cloud, approvals: Observable<{ by: string }>) {
  const upgrade = defineUpgrade(cloud);
  const signals = () => approvals.pipe(map((value) => ({ path: 'approval' as const, value })));
  const events = of('db').pipe(runSaga(upgrade, { signals }));
  return events;
}

export function defineReview() {
  const review = defineSaga('review').waitFor<'verdict', { by: string }>('verdict');
  return review.step('thank', { execute: ({ outputs }) => `Thank you, ${outputs.verdict.by}` });
}

export async function testReadiness(cloud: Cloud) {
  const provision = defineSaga('provision')
    .input<string>()
    .step('create', {
      execute: ({ input }) => cloud.set(input, 'booting'),
      compensate: ({ input }) => cloud.remove(input),
    })
    .poll('host', { check: ({ input }) => cloud.hostIfReady(input), every: 10_000, deadline: 20 * MINUTE });

  const { engine, advance, crash, close } = testEngine({ sagas: [provision] });
  const { id } = await engine.submit('provision', 'db');
  await advance(15 * MINUTE);
  await crash(); // The deadline does not move.
  await advance(5 * MINUTE);
  equal([(await engine.get(id))?.status, cloud.states.size], ['failed', 0]);
  await close();
}

export function defineRestart(cloud: Cloud) {
  const rate = { name: 'cloud', count: 50, per: 1_000 };
  const restart = defineSaga('restart')
    .input<string>()
    .step('reboot', { execute: ({ input }) => cloud.set(input, 'ready'), rate })
    .poll('host', { check: ({ input }) => cloud.hostIfReady(input), every: 10_000, rate });
  return restart;
}

export async function testGracePeriod(cloud: Cloud) {
  const deprovision = defineSaga('deprovision')
    .input<string>()
    .step('stop', {
      execute: ({ input }) => cloud.set(input, 'stopped'),
      compensate: ({ input }) => cloud.set(input, 'ready'),
    })
    .sleep('grace', { due: 7 * DAY })
    .step('remove', { execute: ({ input }) => cloud.remove(input), irreversible: true });

  const { engine, advance, close } = testEngine({ sagas: [deprovision] });
  await engine.submit('deprovision', 'old');
  const { id } = await engine.submit('deprovision', 'needed');
  await advance(6 * DAY);
  await engine.cancel(id);
  await advance(DAY);
  equal([...cloud.states], [['needed', 'ready']]);
  await close();
}
