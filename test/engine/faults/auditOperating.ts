import assert from 'node:assert/strict';
import type { Fleet } from './Fleet.js';
import { RATE } from './sagas.js';

/**
 * The most `metered` executions that were under way at once, by the journal alone: each from its first entry to its
 * first exit. Those in `resumed` are left out, since `resume` may exceed a limit.
 */
export function mostAtOnce(fleet: Fleet, resumed: ReadonlySet<string>) {
  const [inside, left] = [new Set<string>(), new Set(resumed)];
  let most = 0;
  for (const { id, type } of fleet.journal()) {
    if (type === 'enter' && !left.has(id)) most = Math.max(most, inside.add(id).size);
    if (type === 'exit' && inside.delete(id)) left.add(id);
  }
  assert.deepEqual([...inside], [], 'some metered executions never finished');
  return most;
}

/** Throws unless each tick in the journal had one execution, which completed. It gives their number. */
export async function auditTicks(fleet: Fleet) {
  const executions = new Map<unknown, string>();
  for (const { id, output: scheduledAt } of fleet.journal('tick')) {
    assert.equal((scheduledAt as number) % 1_000, 0, `${id} was scheduled at ${String(scheduledAt)}`);
    assert.equal(executions.get(scheduledAt) ?? id, id, `the tick at ${String(scheduledAt)} had two executions`);
    executions.set(scheduledAt, id);
  }
  assert.equal((await fleet.engine.count({ saga: 'tick' })).completed, executions.size);
  return executions.size;
}

/** Throws unless each of the `submitted` rated executions made its call, and no span held more calls than the rate allows. */
export function auditRate(fleet: Fleet, submitted: number) {
  const calls = fleet.journal('rated');
  assert.equal(new Set(calls.map(({ id }) => id)).size, submitted);
  const times = calls.map(({ output }) => output as number).sort((one, other) => one - other);
  const early = times.slice(RATE.count).filter((at, index) => at - times[index] < RATE.per);
  assert.deepEqual(early, [], 'calls broke their rate');
}
