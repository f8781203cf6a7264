import type { CreateAnswer, NewExecution, Supersede } from '../Store.js';
import { wakeTime } from './Entry.js';
import { joinPartition } from './partitions.js';
import { read } from './read.js';
import type { Operation } from './Table.js';
import type { Transaction } from './Transaction.js';
import { addToLog } from './write.js';

export function* create(tx: Transaction, executions: readonly NewExecution[]): Operation<CreateAnswer> {
  if (yield* tx.isUnsealed({ clear: executions.some(({ clear }) => clear) })) return 'unsealed';
  const ranges = executions.map(({ id }) => ({ id }));
  const known = (yield* read(tx, ranges)).filter((stored) => stored !== undefined);
  if (known.length === 0) for (const execution of executions) yield* insert(tx, execution);
  return known;
}

/** Stores an execution whose id is new. */
export function* insert(tx: Transaction, execution: NewExecution): Operation<void> {
  const { id, saga, version, owner, partition, labels, createdAt, priority, record, delay = 0, supersede } = execution;
  const { status, cancellable, finishedAt, waitingForSignal, detail } = execution.summary;
  if (supersede) yield* cancelSuperseded(tx, execution, supersede);
  const waiting = partition !== undefined && (yield* joinPartition(tx, partition, priority));
  const position = yield* tx.takeNumber('position');

  // One literal with every column, so that all entries have one shape, and copying them is quick.
  tx.tables.executions.put({
    id,
    saga,
    version,
    owner,
    partition,
    labels: labels && { ...labels },
    createdAt,
    status,
    cancellable,
    finishedAt,
    waitingForSignal,
    detail,
    position,
    priority,
    supersedeKey: supersede?.key,
    cancelRequested: false,
    epoch: 0,
    seq: 1,
    size: record.length,
    signalCount: 0,
    guardedSeq: 0,
    started: false,
    worker: undefined,
    leaseUntil: undefined,
    lapsed: false,
    takeovers: 0,
    wakeAt: wakeTime(tx.now, delay),
    parkedEpoch: undefined,
    memo: undefined,
    declinedBy: undefined,
    waiting,
    backlog: undefined,
  });
  tx.tables.records.put({ execution: position, seq: 0, epoch: 0, record });
  tx.hintClaimable();
}

/** Each create of a key cancels the one before it, so there is at most one. */
function* cancelSuperseded(tx: Transaction, { saga, owner }: NewExecution, supersede: Supersede): Operation<void> {
  const [earlier] = yield* tx.tables.executions.scan('supersedable', { prefix: [saga, owner, supersede.key] });
  if (!earlier) return;
  const flagged = { ...earlier, cancelRequested: true };
  tx.save(flagged, earlier);
  tx.hints.push({ type: 'sent', id: earlier.id });
  yield* addToLog(tx, flagged, supersede);
}
