import type { Fact } from '../../../operators/saga/events/SagaEvent.js';
import type { EngineContext } from '../context/EngineContext.js';
import { countEnding } from '../context/telemetry.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import { amendment } from '../log/amend.js';
import type { Known } from '../log/Known.js';
import { UnsealedError } from '../store/sealed/UnsealedError.js';
import { load, viewOf } from './read.js';

/**
 * Adds `facts` to a log, and gives the execution as it then is. If the write is fenced, a worker or another call got
 * there first, and the execution shows what came of that.
 */
export async function amend(
  context: EngineContext,
  { stored, log }: Known,
  facts: readonly Fact[],
): Promise<DurableExecution> {
  const { id } = stored;
  const write = amendment(stored, log, facts, context.scheduler.now());
  const [answer] = await context.callForUser((store) => store.write([write]));
  if (answer === 'unsealed') throw new UnsealedError();
  if (answer === 'ok') countEnding(context, stored, write);
  const amended = await load(context, id);
  context.announce({ type: 'appended', id });
  context.announce({ type: 'claimable' });
  return viewOf(context, amended);
}
