import { map, timer } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { testEngine } from 'rxjs-juggle/testing';
import { expect, it, onTestFinished } from 'vitest';

const MINUTE = 60_000;
const raise = (): never => {
  throw new Error('boom');
};

/** Submits `x` of the saga that `build` makes from steps which note their calls. */
async function begin(build: (step: (config?: any) => any) => any) {
  const calls: string[] = [];
  const call = (prefix: string, takes: number, work: any) => (context: any) => {
    calls.push(`${prefix}${context.path} ${test.scheduler.now()}`);
    return takes ? timer(takes, test.scheduler).pipe(map(() => work?.(context))) : work?.(context);
  };
  const step = ({ takes = 0, undoTakes = 0, work, ...config }: any = {}) => ({
    execute: call('', takes, work),
    compensate: call('undo ', undoTakes, undefined),
    ...config,
  });
  const test = testEngine<any>({ sagas: [build(step)] });
  const engine: any = test.engine;
  onTestFinished(test.close);
  await engine.submit('job', 0, { id: 'x' });
  await test.advance();
  return { ...test, engine, calls, get: () => engine.get('x') };
}

it('tolerates the item whose race fails, and undoes only that and the losers', async () => {
  const { advance, crash, calls, get } = await begin((step) => {
    const item = defineSaga('item').race('r', (race) =>
      race.step('a', step({ takes: 10, work: ({ input }: any) => input || raise() })).step('b', step({ takes: 20 })),
    );
    return defineSaga('job', { onFailure: 'hold' })
      .each('e', { saga: item, items: () => [0, 1], maxFailures: 1 })
      .sleep('z', { due: MINUTE });
  });
  await advance(100);
  await crash();
  await advance(MINUTE);

  expect(await get()).toMatchObject({ status: 'completed', outputs: { e: [undefined, { r: { name: 'a' } }] } });
  expect(calls.filter((it) => it.startsWith('undo'))).toEqual([
    'undo e/0/r/b 20',
    'undo e/0/r/a 20',
    'undo e/1/r/b 40',
  ]);
});

const heldRace = (step: any) =>
  defineSaga('job', { onFailure: 'hold' })
    .step('first', step())
    .race('r', (race) =>
      race
        .step('a', step({ takes: 10, work: raise }))
        .waitFor('w')
        .sleep('late', { due: MINUTE }),
    );

it('gives a held race to the signal that came while it was held', async () => {
  const { engine, advance, calls, get } = await begin(heldRace);
  await advance(2 * MINUTE);
  expect(await get()).toMatchObject({ status: 'stuck', reason: 'held' });
  await engine.signal('x', 'r/w', 'yes');
  await engine.resume('x');
  await advance(100);

  expect(await get()).toMatchObject({ status: 'completed', outputs: { r: { name: 'w', output: 'yes' } } });
  expect(calls.filter((it) => it.startsWith('undo'))).toEqual([expect.stringContaining('undo r/a')]);
});

it('undoes a race once that was held twice, and is then cancelled', async () => {
  const { engine, advance, calls, get } = await begin(heldRace);
  await advance(100);
  await engine.resume('x');
  await advance(100);
  await engine.cancel('x');
  await engine.resume('x');
  await advance(100);

  expect((await get()).status).toBe('cancelled');
  expect(calls).toEqual(['first 0', 'r/a 0', 'r/a 100', 'undo r/a 200', 'undo first 200']);
});

it("pauses between the compensations of a race's losers, and fails by a deadline that passed meanwhile", async () => {
  const { engine, advance, calls, get } = await begin((step) =>
    defineSaga('job', { deadline: MINUTE })
      .race('r', (race) =>
        race
          .step('a', step({ takes: 1 }))
          .step('b', step({ takes: 2 }))
          .step('c', step({ takes: 3, undoTakes: 50 })),
      )
      .step('z', step()),
  );
  await advance(10);
  await engine.pause('job');
  await advance(2 * MINUTE - 10);
  await engine.unpause('job');
  await advance(100);

  expect(await get()).toMatchObject({ status: 'failed', error: { name: 'DeadlineError' } });
  expect(calls.slice(3)).toEqual(['undo r/c 3', 'undo r/b 120000', 'undo r/a 120000']);
});

it('chooses anew in each round of a repeat, and refuses a signal for a case that was not chosen', async () => {
  const { engine, advance, deploy, get } = await begin((step) => {
    const round = defineSaga('round').switch(
      's',
      ({ input }) => input as never,
      (cases) => cases.step('auto', step()).waitFor('manual'),
    );
    return defineSaga('job').repeat('rounds', { saga: round, next: ({ index }) => ['auto', 'manual', 'auto'][index] });
  });
  await deploy();
  await expect(engine.signal('x', 'rounds/0/s/manual', 1)).rejects.toThrow('takes no signal');
  await engine.signal('x', 'rounds/1/s/manual', 1);
  await advance();

  expect((await get()).outputs.rounds.map(({ s }: any) => s.name)).toEqual(['auto', 'manual', 'auto']);
});

it.each(['step', 'poll'])('spends no timeout and no retry of a %s on its rate, across deploys', async (kind) => {
  const { advance, deploy, calls, get } = await begin((step) => {
    const { execute } = step({ takes: 200 });
    const work = kind === 'step' ? { execute } : { check: execute, every: 1 };
    const rate = { name: 'cloud', count: 1, per: MINUTE };
    return (defineSaga('job') as any)[kind]('a', { ...work, rate, timeout: 100, retry: { count: 2, delay: 5_000 } });
  });
  for (const ms of [1_000, 10_000, MINUTE, 2 * MINUTE]) {
    await advance(ms);
    await deploy();
  }

  expect(calls.map((it) => Math.floor(Number(it.slice(2)) / MINUTE))).toEqual([0, 1, 2]);
  expect(await get()).toMatchObject({ status: 'failed', error: { name: 'TimeoutError' }, steps: [{ attempts: 3 }] });
});
