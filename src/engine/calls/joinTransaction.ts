import { InvalidArgumentError } from '../../../operators/saga/events/InvalidArgumentError.js';
import { anObject } from '../../../operators/support/check.js';
import { checkArgument } from '../contract/arguments.js';
import type { NewExecution, Store } from '../store/Store.js';

/** One call's way into its user's transaction. */
export interface Joined {
  /** It has no deadline: a statement that was given up would still run in the transaction, and could be committed. */
  readonly create: Store['create'];
  /** Tells the store that nothing is coming, if `create` was never called. */
  readonly leave: () => void;
}

/**
 * Calls the store before the executions are ready. By the time that they are, the user may have rolled back, and the
 * connection may be in another's transaction.
 */
export function joinTransaction({ createWithin }: Store, transaction: object): Joined {
  checkArgument('transaction', transaction, anObject);
  if (!createWithin)
    throw new InvalidArgumentError('transaction', 'left out, as this store can join none', transaction);

  let give: ((executions: readonly NewExecution[]) => void) | undefined;
  let leave = (): void => {};
  const coming = new Promise<readonly NewExecution[]>((resolve, reject) => {
    give = resolve;
    leave = () => reject(new Error('The submission was given up'));
  });
  const first = createWithin(transaction, coming);
  // Whoever calls `create` hears of a failure.
  void Promise.allSettled([coming, first]);

  const create: Store['create'] = (executions) => {
    if (!give) return createWithin(transaction, executions);
    give(executions);
    give = undefined;
    return first;
  };
  return { create, leave };
}
