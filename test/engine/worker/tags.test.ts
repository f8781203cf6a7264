import { from, lastValueFrom } from 'rxjs';
import { toExecutions } from 'rxjs-juggle';
import { expect, it } from 'vitest';
import { job, Site } from '../trees/Site.js';
import { fail } from '../world.js';

it('contexts, events and snapshots have the owner, partition and labels of their execution', async () => {
  const site = new Site();
  const contexts: object[] = [];
  const note = (context: object) => contexts.push({ ...context });
  const child = job().step('a', { when: note, execute: note, compensate: note });
  const host = site.start(job().child('c', { saga: child, input: note }).step('b', { execute: fail() }));
  const tags = { owner: 'ada', partition: 'db', labels: { region: 'eu' } };
  await host.engine.submit('job', 'i', { id: 'x', ...tags });
  await site.run();

  const events = host.worker.values;
  const snapshots = [await lastValueFrom(from(events).pipe(toExecutions() as any)), await site.get()];
  expect([contexts.length, events.at(-1).type]).toEqual([4, 'failed']);
  for (const it of [...contexts, ...events, ...snapshots, ...(await site.client.list()).executions]) {
    expect(it).toMatchObject(tags);
  }
});
