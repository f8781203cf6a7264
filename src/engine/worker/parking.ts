import type { Interpreter } from '../../../operators/saga/interpreter/Interpreter.js';
import { nodeAt } from '../../../operators/saga/state/paths.js';
import { isUnsettled } from '../../../operators/saga/state/state.js';
import type { EngineContext } from '../context/EngineContext.js';
import type { Park } from '../store/parts/waits.js';
import { hasPart } from '../store/storeParts.js';
import type { ClaimKeeper } from './ClaimKeeper.js';
import type { HeldClaim } from './HeldClaim.js';

/** A wait of up to this many milliseconds keeps its slot, as parking and waking cost a write, a claim and a replay. */
export const LONGEST_UNPARKED_WAIT = 1_000;

/** An execution that only waits, and what its interpreter knew when it left off. */
export interface Rest extends Pick<Park, 'signalsSeen' | 'unlessCancelled' | 'memo'> {
  readonly until: number;
}

/** What to park, if the interpreter that has just stopped only waits. Its notes are the memo. */
export function restOf(interpreter: Interpreter, { signalsSeen }: HeldClaim, until?: number): Rest | undefined {
  if (until === undefined) return undefined;
  const { notes, cancelled, state } = interpreter;
  const memo =
    notes.size > 0 ? JSON.stringify(Array.from(notes, ([path, { at, ...more }]) => [path, at, more])) : undefined;
  return { until, signalsSeen, unlessCancelled: !cancelled && !state.irreversible, memo };
}

/** Tells an interpreter what was noted of the nodes that are still under way. A memo outlives its nodes. */
export function recall(interpreter: Interpreter, memo: string | undefined): void {
  if (memo === undefined) return;
  try {
    for (const [path, at, more] of JSON.parse(memo) as [string, number | null, object?][]) {
      const node = nodeAt(interpreter.state, path);
      // A check that is never due is `null` in JSON.
      if (node && isUnsettled(node)) interpreter.notes.set(path, { ...more, at: at ?? Infinity });
    }
  } catch {
    // A damaged memo costs only an early check.
  }
}

/**
 * Sets an execution aside until its time, a signal or a cancel. If one of those two has come unseen, the store refuses.
 * The lease is then simply given back, and the next claim finds it.
 *
 * @returns Whether the claim is over.
 */
export async function park(context: EngineContext, keeper: ClaimKeeper, held: HeldClaim, rest: Rest): Promise<boolean> {
  const { store, scheduler, announce } = context;
  if (!hasPart(store, 'parking')) return false;
  const { until, ...guards } = rest;
  const { id, epoch } = held;
  held.leaving = true;
  const answer = await keeper.persist('park', [held], () => {
    // A span, and no moment, so that it makes no difference how far the store's clock is from this one.
    const wakeIn = until < Infinity ? Math.max(Math.ceil(until - scheduler.now()), 0) : undefined;
    return store.park(id, { ...guards, epoch, expectedSeq: held.claim.seq, wakeIn });
  });
  if (answer === 'fenced') keeper.lose(held);
  if (answer !== 'ok') return answer === 'fenced';
  keeper.forget(held);
  // A claim that such a hint set off has passed this execution over, as one that was still held.
  announce({ type: held.hinted ? 'claimable' : 'parked' });
  return true;
}
