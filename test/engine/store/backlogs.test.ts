import fc from 'fast-check';
import { memoryStore } from 'rxjs-juggle/engine';
import { expect, it } from 'vitest';
import { claim, moveTo, pause, setLimit, submit } from '../../../src/testing/store/calls.js';
import { definition, idsOf } from '../../../src/testing/store/fixtures.js';

const oneOf = fc.constantFrom;
const max = oneOf(undefined, 0, 1, 2, 5);
const step = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      type: oneOf('submit'),
      owner: oneOf('ann', 'ann', 'ann', 'bob', undefined),
      version: oneOf(1, 1, 2),
      priority: fc.nat(2),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({ type: oneOf('claim'), limit: oneOf(1, 1, 9), versions: oneOf([1], [2], [1, 2]) }),
  },
  { weight: 5, arbitrary: fc.record({ type: oneOf('end'), nth: fc.nat(), isActive: oneOf(true, true, false) }) },
  { weight: 1, arbitrary: fc.record({ type: oneOf('limit'), maxActive: max, maxActivePerOwner: max }) },
  { weight: 1, arbitrary: fc.record({ type: oneOf('pause'), paused: oneOf(true, false, false) }) },
);

it('claims what a walk through every execution would, whatever was set aside', async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 150, maxLength: 150 }), async (steps) => {
    const store = memoryStore();
    const waiting: { id: string; owner?: string; version: number; priority: number }[] = [];
    const active: typeof waiting = [];
    let limit: { maxActive?: number; maxActivePerOwner?: number } = {};
    let paused = false;
    const hasRoom = ({ owner }: { owner?: string }) =>
      active.length < (limit.maxActive ?? Infinity) &&
      (!owner || active.filter((it) => it.owner === owner).length < (limit.maxActivePerOwner ?? Infinity));

    for (const [index, step] of steps.entries()) {
      if (step.type === 'submit') {
        waiting.push({ ...step, id: `e${index}` });
        waiting.sort((a, b) => b.priority - a.priority);
        await submit(store, [`e${index}`], step);
      } else if (step.type === 'end') {
        const from = step.isActive ? active : waiting;
        for (const { id } of from.splice(step.nth % from.length, 1)) await moveTo(store, id, 'cancelled');
      } else if (step.type === 'limit') {
        await setLimit(store, (limit = step));
      } else if (step.type === 'pause') {
        await pause(store, (paused = step.paused));
      } else {
        const before = active.length;
        for (const next of waiting.filter(({ version }) => !paused && step.versions.some((it) => it === version))) {
          if (active.length - before < step.limit && hasRoom(next))
            active.push(...waiting.splice(waiting.indexOf(next), 1));
        }
        const sagas = step.versions.map((version) => definition('order', version));
        expect(idsOf(await claim(store, { sagas, limit: step.limit }))).toEqual(idsOf(active.slice(before)));
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 100, endOnFailure: true });
});
