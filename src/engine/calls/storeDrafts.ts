import { anObject } from '../../../operators/support/check.js';
import type { EngineContext } from '../context/EngineContext.js';
import { checkArgument } from '../contract/arguments.js';
import { ConflictError } from '../../../operators/saga/events/ConflictError.js';
import type { DurableExecution } from '../contract/DurableExecution.js';
import { isSameValue } from '../encoding/isSameValue.js';
import { replay, type Replayed } from '../log/replay.js';
import { toExecution } from '../log/views.js';
import type { ListedExecution, NewExecution, StoredExecution } from '../store/Store.js';
import { requirePart } from '../store/storeParts.js';
import { type Draft, toNewExecution } from './draft.js';
import { withSubmitSpans } from './withSubmitSpans.js';

/** Stores all of the executions and gives `[]`, or stores none and gives those that are known. */
export type Create = (executions: readonly NewExecution[]) => Promise<readonly StoredExecution[]>;

interface Destination {
  readonly create: Create;
  /** The user's, which takes the place of `create`. */
  readonly transaction: object | undefined;
  /** Says in an error which draft it concerns. */
  readonly blame?: (error: Error, index: number) => unknown;
}

/** The execution that has an id: one that was stored before, or else the first draft with that id. */
interface Holder {
  readonly stored: Omit<ListedExecution, 'position'>;
  readonly log: Replayed | Error;
}

/** Stores the drafts whose ids are new, all or none, and gives an execution for each draft. */
export function storeDrafts(
  context: EngineContext,
  drafts: readonly Draft[],
  to: Destination,
): Promise<DurableExecution[]> {
  return withSubmitSpans(context.telemetry, (traced) => storeTraced(context, drafts.map(traced), to));
}

async function storeTraced(
  context: EngineContext,
  drafts: readonly Draft[],
  { create, transaction, blame = (error) => error }: Destination,
): Promise<DurableExecution[]> {
  if (transaction !== undefined) {
    checkArgument('transaction', transaction, anObject);
    const store = requirePart(context.store, 'transactions', 'transaction');
    // No deadline: a statement that was given up would still run in the transaction, and could be committed.
    return createUnknown(context, drafts, (executions) => store.createWithin(transaction, executions), blame);
  }
  const size = drafts.reduce((sum, { input }) => sum + input.size, 0);
  const executions = await context.inTurn(size, () => createUnknown(context, drafts, create, blame));
  context.announce({ type: 'claimable' });
  return executions;
}

async function createUnknown(
  { scheduler }: EngineContext,
  drafts: readonly Draft[],
  create: Create,
  blame: NonNullable<Destination['blame']>,
): Promise<DurableExecution[]> {
  const holders = new Map<string, Holder>();
  const unknown = new Map<string, NewExecution>();
  for (const draft of drafts) {
    if (holders.has(draft.id)) continue;
    const { execution, state } = toNewExecution(draft, scheduler.now());
    const log = { state, input: draft.input, resumed: false };
    holders.set(draft.id, { stored: { cancelRequested: false, ...execution }, log });
    unknown.set(draft.id, execution);
  }
  const holderOf = ({ id }: Draft): Holder => holders.get(id) as Holder;

  for (;;) {
    for (const [index, draft] of drafts.entries()) {
      const other = difference(draft, holderOf(draft));
      if (other)
        throw blame(new ConflictError(`Execution ${draft.id} was already submitted with another ${other}`), index);
    }
    const known = unknown.size > 0 ? await create([...unknown.values()]) : [];
    if (known.length === 0) break;
    for (const stored of known) {
      holders.set(stored.id, { stored, log: replay(stored) });
      unknown.delete(stored.id);
    }
  }
  const now = scheduler.now();
  return drafts.map(holderOf).map(({ stored, log }) => toExecution(stored, log, now));
}

/** What makes a draft more than a repeat of the execution that has its id. */
function difference({ saga, owner, input }: Draft, { stored, log }: Holder): string | undefined {
  if (stored.saga !== saga) return 'saga';
  if (stored.owner !== owner) return 'owner';
  return log instanceof Error || log.input === input || isSameValue(log.input, input) ? undefined : 'input';
}
