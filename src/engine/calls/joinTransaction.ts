import { firstValueFrom, Subject } from 'rxjs';
import { InvalidArgumentError } from '../../../operators/saga/events/InvalidArgumentError.js';
import { anObject } from '../../../operators/support/check.js';
import { checkArgument } from '../contract/arguments.js';
import type { NewExecution, Store } from '../store/Store.js';

/** One call's way into its user's transaction. */
export interface Joined {
  /** It has no deadline: a statement that was given up would still run in the transaction, and could be committed. */
  readonly create: Store['create'];
  /** Tells the store that nothing more is coming, and waits until it has let go of the transaction. */
  readonly leave: () => Promise<void>;
}

/**
 * Calls the store before the executions are ready. By the time that they are, the user may have rolled back, and the
 * connection may be in another's transaction.
 */
export function joinTransaction({ createWithin }: Store, transaction: object): Joined {
  checkArgument('transaction', transaction, anObject);
  if (!createWithin)
    throw new InvalidArgumentError('transaction', 'left out, as this store can join none', transaction);

  let next: Opened | undefined = open(createWithin, transaction);
  const create: Store['create'] = (executions) => {
    const current = next ?? open(createWithin, transaction);
    // If only some of them are known, the rest follow in another call, which must meet the same transaction.
    next = executions.length > 1 ? open(createWithin, transaction) : undefined;
    return current.give(executions);
  };
  return { create, leave: async () => next?.leave() };
}

/** A call of the store that waits for its executions. */
interface Opened {
  readonly give: Store['create'];
  readonly leave: () => Promise<void>;
}

function open(createWithin: NonNullable<Store['createWithin']>, transaction: object): Opened {
  const coming = new Subject<readonly NewExecution[]>();
  const given = firstValueFrom(coming);
  const answer = createWithin(transaction, given);
  // Whoever gives the executions hears of a failure.
  const settled = Promise.allSettled([given, answer]);
  return {
    give(executions) {
      coming.next(executions);
      return answer;
    },
    async leave() {
      coming.error(new Error('The submission was given up'));
      await settled;
    },
  };
}
