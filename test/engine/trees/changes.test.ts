import { describe, expect, it } from 'vitest';
import { damage, fail } from '../world.js';
import { HOUR, job, MINUTE, SECOND, Site } from './Site.js';

/** Runs `before` until it parks at `w`, deploys `after`, and answers that wait. */
async function deploy(site: Site, before: any, after: any, path = 'w') {
  (await site.begin(before)).kill();
  await site.client.signal('x', path);
  const host = site.start(after);
  await site.run(SECOND);
  return host;
}

const changed = (message: string) => ({
  status: 'stuck',
  reason: 'definitionChanged',
  error: { message: `Saga "job" has changed: ${message}` },
});

describe('a compensation that a deploy removes', () => {
  const plain = { execute: () => {} };
  const thenFailing = (saga: any) => saga.waitFor('w').step('b', { execute: fail() });

  it('from a step that has started is a changed definition, until it is back', async () => {
    const site = new Site();
    const whole = thenFailing(job().step('a', site.step()));
    (await deploy(site, whole, thenFailing(job().step('a', plain)))).kill();
    expect(await site.get()).toMatchObject(changed('step "a" has lost its compensation since it started'));

    await site.start(whole).engine.resume('x');
    await site.run();
    expect([(await site.get()).status, site.done]).toEqual(['failed', ['a', 'undo a']]);
  });

  it.each<[string, (step: object) => any, string]>([
    ['has not started', (step) => job().waitFor('w').step('a', step), 'completed'],
    ['was skipped', (step) => thenFailing(job().step('a', { ...step, when: () => false })), 'failed'],
    [
      'stands before an irreversible one that has started',
      (step) =>
        job()
          .step('a', step)
          .step('i', { ...plain, irreversible: true })
          .waitFor('w'),
      'completed',
    ],
    [
      'has been compensated',
      (step) => {
        const saga = job().step('a', { ...step, execute: fail() });
        return job()
          .each('e', { saga, items: () => [1], maxFailures: 1 })
          .waitFor('w');
      },
      'completed',
    ],
  ])('from a step that %s is no matter', async (_, define, status) => {
    const site = new Site();
    await deploy(site, define(site.step()), define(plain));
    expect((await site.get()).status).toBe(status);
  });

  it('while it waits for a retry is a changed definition', async () => {
    const site = new Site();
    const step = site.step({ result: fail(), undo: fail(), compensateConfig: { retry: { delay: 5 * SECOND } } });
    (await site.begin(job().step('a', step))).kill();
    site.start(job().step('a', plain));
    await site.run(MINUTE);
    expect(await site.get()).toMatchObject(changed('step "a" lost its compensation while that ran'));
  });

  it('from a child that is being rolled back alone is a changed definition, even after an irreversible step', async () => {
    const site = new Site();
    const slow = site.step({ result: fail(), undo: fail(), compensateConfig: { retry: { count: 1, delay: 5_000 } } });
    const define = (a: object) =>
      job()
        .step('i', { ...plain, irreversible: true })
        .each('e', { saga: job().step('a', a).step('b', slow), items: () => [1], maxFailures: 1 });
    (await site.begin(define(site.step()))).kill();
    site.start(define(plain));
    await site.run(MINUTE);
    expect(await site.get()).toMatchObject(changed('step "e/0/a" has lost its compensation since it started'));
  });

  it.each([
    ['may still be tolerated', 1, 'e/0/w', 'stuck'],
    ['cannot be tolerated', 0, 'e/0/w', 'running'],
    ['has completed', 1, 'w', 'completed'],
  ])('after an irreversible step, from a child that %s', async (_, maxFailures, path, status) => {
    const site = new Site();
    const define = (a: object) => {
      const saga = job()
        .step('a', a)
        .waitFor('w', { when: () => path !== 'w' });
      return job()
        .step('i', { ...plain, irreversible: true })
        .each('e', { saga, items: () => [1], maxFailures })
        .waitFor('w');
    };
    await deploy(site, define(site.step()), define(plain), path);
    expect((await site.get()).status).toBe(status);
  });

  it('is not confused with one that a deploy adds, which runs', async () => {
    const site = new Site();
    await deploy(site, thenFailing(job().step('a', plain)), thenFailing(job().step('a', site.step())));
    expect(site.done).toEqual(['undo a']);
  });
});

describe.each<[string, (saga: any) => any, string]>([
  ['a child', (saga) => job().child('n', { saga, input: () => 1 }), 'n'],
  ['an item', (saga) => job().each('n', { saga, items: () => [1] }), 'n/0'],
  ['a round', (saga) => job().repeat('n', { saga, next: ({ index }: any) => (index ? undefined : 1) }), 'n/0'],
])('the definition of %s', (_, wrap, path) => {
  /** A saga of these names: `w` is a waitFor, and the others are steps. */
  const of = (site: Site, names: string) =>
    wrap(
      names
        .split('')
        .reduce(
          (saga, name) => (name === 'w' ? saga.waitFor(name) : saga.step(name, site.step())),
          job({ removed: ['a', 'z'] }),
        ),
    );

  it.each([
    ['abwxz', 'xz'],
    ['abw', ''],
  ])('may become %s after the node that it has reached', async (names, rest) => {
    const site = new Site();
    await deploy(site, of(site, 'abwz'), of(site, names), `${path}/w`);
    expect(site.done).toEqual(`ab${rest}`.split('').map((name) => `${path}/${name}`));
    expect((await site.get()).status).toBe('completed');
  });

  it.each([
    ['bwz', 'a', 'was recorded, and is no longer defined'],
    ['bawz', 'b', 'has moved ahead of one that was recorded before it'],
    ['axbwz', 'x', 'has not run, and stands before one that has'],
    ['abzw', 'z', 'has not run, and stands before one that has'],
  ])('may not become %s', async (names, name, message) => {
    const site = new Site();
    await deploy(site, of(site, 'abwz'), of(site, names), `${path}/w`);
    expect(await site.get()).toMatchObject(changed(`step "${path}/${name}" ${message}`));
    expect(site.done).toHaveLength(2);
  });

  it('may not lose a compensation', async () => {
    const site = new Site();
    const after = wrap(
      job()
        .step('a', { execute: () => {} })
        .waitFor('w'),
    );
    await deploy(site, of(site, 'aw'), after, `${path}/w`);
    expect(await site.get()).toMatchObject(changed(`step "${path}/a" has lost its compensation since it started`));
  });

  it('is undone by its old steps if it has completed, and gained another since', async () => {
    const site = new Site();
    const define = (names: string) => of(site, names).waitFor('w').step('f', { execute: fail() });
    await deploy(site, define('a'), define('ax'));
    expect([(await site.get()).status, site.done]).toEqual(['failed', [`${path}/a`, `undo ${path}/a`]]);
  });
});

describe('a node counts as reached', () => {
  it('if it was skipped', async () => {
    const site = new Site();
    await deploy(
      site,
      job()
        .step('a', site.step({ when: () => false }))
        .waitFor('w'),
      job({ removed: ['a'] }).waitFor('w'),
    );
    expect(await site.get()).toMatchObject(changed('step "a" was recorded, and is no longer defined'));
  });

  it('if it failed, though `resume` has made it pending again', async () => {
    const site = new Site();
    const begun = job({ removed: ['a'] }).step('i', { execute: () => {}, irreversible: true });
    (await site.begin(begun.step('a', { execute: fail() }))).kill();
    await site.start(begun).engine.resume('x');
    await site.run();
    expect(await site.get()).toMatchObject(changed('step "a" was recorded, and is no longer defined'));
  });
});

describe('an unchanged child is taken up again', () => {
  const around = (saga: any) => job().child('c', { saga, input: () => 1 });

  it('before an irreversible step of its own', async () => {
    const site = new Site();
    const saga = around(
      job()
        .waitFor('w')
        .step('i', { execute: () => {}, irreversible: true }),
    );
    await deploy(site, saga, saga, 'c/w');
    expect((await site.get()).status).toBe('completed');
  });

  it('while it is being undone', async () => {
    const site = new Site();
    const undo = ({ attempt }: any) => attempt === 1 && fail()();
    const step = site.step({ undo, compensateConfig: { retry: { delay: 5 * SECOND } } });
    await site.begin(around(job().step('a', step)).step('f', { execute: fail() }));
    await site.run(MINUTE);
    expect([(await site.get()).status, site.timed]).toEqual(['failed', ['c/a 0', 'undo c/a 0', 'undo c/a 5000']]);
  });
});

describe("a node's kind", () => {
  const inner = job().sleep('s', { due: 0 });
  const KINDS: Record<string, object> = {
    step: { execute: () => {} },
    sleep: { due: 0 },
    child: { saga: inner, input: () => 1 },
    each: { saga: inner, items: () => [1] },
    repeat: { saga: inner, next: () => undefined },
  };
  const as = (kind: string, more = {}) =>
    job()
      [kind]('n', { ...KINDS[kind], ...more })
      .waitFor('w');

  it.each([
    ['step', 'sleep'],
    ['sleep', 'step'],
    ['child', 'each'],
    ['each', 'repeat'],
  ])('may not change from %s to %s once it has started', async (from, to) => {
    const site = new Site();
    await deploy(site, as(from), as(to));
    expect(await site.get()).toMatchObject(changed(`step "n" started as a ${from}, and is now a ${to}`));
  });

  it('may change if it was skipped, or lies ahead', async () => {
    const site = new Site();
    const before = as('step', { when: () => false }).sleep('later', { due: HOUR });
    await deploy(site, before, as('each').step('later', site.step()));
    expect([(await site.get()).status, site.done]).toEqual(['completed', ['later']]);
  });
});

describe('a log of a later format', () => {
  const later = (records: string[]) => records.map((text) => JSON.stringify({ ...JSON.parse(text), v: 4 }));

  it('is reported and left as it is', async () => {
    const site = new Site();
    const saga = job().step('a', site.step());
    await site.boot({}, { sagas: [saga] }).submit('x');
    const { records } = await site.stored();
    const upgrade = damage(site, 'x', later);
    const { worker } = site.start(saga);
    await site.run(10 * SECOND);
    expect(worker.values[0]).toMatchObject({ executionIds: ['x'], error: { name: 'LaterFormatError' } });

    upgrade();
    expect((await site.stored()).records).toEqual(records);
    await site.run(10 * MINUTE, () => site.done.length > 0);
    expect((await site.get()).status).toBe('completed');
  });
});

it('every record is written in the newest format', async () => {
  const site = new Site();
  await site.begin(job().step('a', site.step({ result: fail() })));
  const { records } = await site.stored();
  expect(new Set(records.map((text) => JSON.parse(text).v))).toEqual(new Set([3]));
});
