import type { Queue } from '../../../operators/queue/Queue.js';
import type { EngineContext } from '../context/EngineContext.js';
import { aLabel, anId, checkArgument, checkOptionalArguments } from '../contract/arguments.js';
import type { EndingMessage, EndingsOptions } from '../contract/Ending.js';
import { endingsQueue } from './endingsQueue.js';
import { checkKnownSaga } from './knownSaga.js';

/** The engine's `endings`. */
export async function endings(
  context: EngineContext,
  name: string,
  options: EndingsOptions = {},
): Promise<Queue<EndingMessage>> {
  checkArgument('name', name, anId);
  checkOptionalArguments(options, { saga: aLabel });
  const { saga } = options;
  // A process that only listens has no definitions, and may start before the first submit.
  if (saga !== undefined && context.catalog.names.length > 0) await checkKnownSaga(context, saga);
  await context.callForUser((store) => store.configure({ type: 'subscribe', name, saga }));
  return endingsQueue(context, name);
}

/** The engine's `dropEndings`. */
export async function dropEndings({ callForUser }: EngineContext, name: string): Promise<void> {
  checkArgument('name', name, anId);
  await callForUser((store) => store.configure({ type: 'unsubscribe', name }));
}
