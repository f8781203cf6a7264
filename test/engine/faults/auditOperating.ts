import assert from 'node:assert/strict';
import { type Fleet, until } from './Fleet.js';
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

/**
 * Waits until the journal has the ending of each execution, and a `stuck` for each that was `resumed`. It throws if the
 * journal has any other, or a finish as two messages. It gives the number of endings.
 */
export async function auditEndings(fleet: Fleet, resumed: ReadonlySet<string>) {
  const owed = new Set(Array.from(resumed, (id) => `${id} stuck`));
  for await (const { id, status } of fleet.engine.listAll()) owed.add(`${id} ${status}`);
  await until('every ending was heard', () => {
    const heard = new Set(fleet.journal('ending').map(({ output }) => output));
    return [...owed].every((ending) => heard.has(ending));
  });

  const messages = new Map<string, string>();
  for (const { id, output } of fleet.journal('ending')) {
    const ending = output as string;
    if (ending.endsWith('stuck')) continue;
    assert(owed.has(ending), `"${ending}" was heard, and did not happen`);
    assert.equal(messages.get(ending) ?? id, id, `"${ending}" came as two messages`);
    messages.set(ending, id);
  }
  return owed.size;
}
