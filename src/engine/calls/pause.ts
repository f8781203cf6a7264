import type { EngineContext } from '../context/EngineContext.js';
import { aLabel, checkArgument } from '../contract/arguments.js';
import { checkKnownSaga } from './knownSaga.js';

/** The engine's `pause`. */
export async function pause(context: EngineContext, saga: string): Promise<void> {
  checkArgument('saga', saga, aLabel);
  await checkKnownSaga(context, saga);
  await context.callForUser((store) => store.configure({ type: 'pause', saga, paused: true }));
  context.announce({ type: 'paused', id: saga });
}

/** The engine's `unpause`. The pause of a saga that is gone can still be ended. */
export async function unpause(context: EngineContext, saga: string): Promise<void> {
  checkArgument('saga', saga, aLabel);
  const limits = await context.callForUser((store) => store.listLimits());
  if (!limits.some((limit) => limit.saga === saga)) await checkKnownSaga(context, saga);
  await context.callForUser((store) => store.configure({ type: 'pause', saga, paused: false }));
  context.announce({ type: 'claimable' });
}
