import { CancelledError } from '../events/CancelledError.js';
import type { Fact } from '../events/SagaEvent.js';
import { descendantsOf } from '../state/paths.js';
import { isHeld, type NodeState, rollsBackAlone, type SagaState } from '../state/state.js';

/** A message names no more steps than this. Their errors are all kept. */
const MOST_NAMES = 20;

/** The reasons to be stuck, gravest first, each with its explanation and the nodes that it blames. */
const REASONS = [
  ['abandoned', 'An abandoned attempt may still take effect', (node: NodeState) => node.abandoned],
  ['compensationFailed', 'A compensation failed', (node: NodeState) => node.status === 'compensationFailed'],
] as const;

/** The reasons for which an execution with no damage has undone nothing. */
const IRREVERSIBLE = ['irreversible', 'A step failed when the execution could no longer roll back', hasFailed] as const;
const HELD = ['held', 'The execution is held, and nothing was undone', hasFailed] as const;

/**
 * How an execution ends that has stopped short, and has undone all that it can.
 *
 * @param first The error that stands for its cause.
 */
export function endingOf(state: SagaState, first: unknown): Fact {
  const { step } = state.cause ?? {};
  if (!state.damaged && !state.irreversible && !isHeld(state)) {
    return step === undefined ? { type: 'cancelled' } : { type: 'failed', error: first };
  }

  // A container only passes on the failures in it, unless it is itself the cause.
  const nodes = descendantsOf(state, ({ body }) => body && (body.damaged || !rollsBackAlone(body)))
    .filter((node) => !node.body || (node.path === step && !state.damaged))
    .reverse();
  const [reason, explanation, isBlamed] =
    REASONS.find(([, , blames]) => nodes.some(blames)) ?? (state.irreversible ? IRREVERSIBLE : HELD);
  const failedToo = nodes.filter((node) => node.path !== step && !node.completed && isOwnError(node.error));
  const notUndone = nodes.filter((node) => node.status === 'compensationFailed');
  // The failed compensation of a race's loser is itself the cause.
  const later = notUndone.filter((node) => node.path !== step || node.compensationError !== first);
  const errors = [first, ...failedToo.map((node) => node.error), ...later.map((node) => node.compensationError)];

  const names = nodes.filter(isBlamed).map(({ path }) => `"${path}"`);
  if (names.length > MOST_NAMES) names.splice(MOST_NAMES, Infinity, `and ${names.length - MOST_NAMES} more`);
  const after =
    step?.includes('/') && state.damaged && later.length === notUndone.length ? `, after "${step}" failed` : '';
  const error = new AggregateError(errors, `${explanation}${names.length > 0 ? ': ' : ''}${names.join(', ')}${after}`, {
    cause: first,
  });
  return { type: 'stuck', reason, error };
}

function hasFailed({ status }: NodeState): boolean {
  return status === 'failed';
}

/** Being stopped is no error of the node's own. */
function isOwnError(error: unknown): boolean {
  return error !== undefined && !(error instanceof CancelledError);
}
