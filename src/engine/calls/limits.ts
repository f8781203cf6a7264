import { isObject, rule } from '../../../operators/support/check.js';
import type { EngineContext } from '../context/EngineContext.js';
import { aLabel, anIntegerIn, checkArgument, checkOptionalArguments, MAX_INT32 } from '../contract/arguments.js';
import type { Limit, SagaLimit } from '../contract/Limit.js';

const MAXIMA = { maxActive: anIntegerIn(0, MAX_INT32), maxActivePerOwner: anIntegerIn(0, MAX_INT32) };

/** A misspelt key would otherwise remove the limit. */
const aLimit = rule(
  'an object with no keys but maxActive and maxActivePerOwner',
  (limit) => isObject(limit) && Object.keys(limit).every((key) => Object.hasOwn(MAXIMA, key)),
);

/** The engine's `setLimit`. The limit of a saga that is gone can still be removed. */
export async function setLimit(context: EngineContext, saga: string, limit: Limit): Promise<void> {
  checkArgument('saga', saga, aLabel);
  checkArgument('limit', limit, aLimit);
  checkOptionalArguments(limit, MAXIMA);
  const { maxActive, maxActivePerOwner } = limit;
  if (maxActive !== undefined || maxActivePerOwner !== undefined) context.catalog.current(saga);
  await context.callForUser((store) => store.configure({ type: 'limit', saga, maxActive, maxActivePerOwner }));
  context.announce({ type: 'claimable' });
}

/** The engine's `limits`. */
export async function limits(context: EngineContext): Promise<readonly SagaLimit[]> {
  return context.callForUser((store) => store.listLimits());
}
