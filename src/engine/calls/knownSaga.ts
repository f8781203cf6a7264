import { UnknownSagaError } from '../context/Catalog.js';
import type { EngineContext } from '../context/EngineContext.js';

/** Refuses a name that neither this engine nor any stored execution has, since a misspelt one would do nothing. */
export async function checkKnownSaga({ catalog, callForUser }: EngineContext, saga: string): Promise<void> {
  if (catalog.newest.some(({ name }) => name === saga)) return;
  const stored = await callForUser((store) => store.list({ saga }, { limit: 1 }));
  if (stored.length === 0) throw new UnknownSagaError(saga);
}
