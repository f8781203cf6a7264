import { nextOfSaga } from '../definition/kinds/child.js';
import { COMPLETE, type Move, type Situation, STOP, WAIT } from '../definition/Move.js';
import { nextUndo } from './rollback.js';

/** The next move of one branch. Each branch is decided by itself, so one can go on while another runs or waits. */
export function decide(situation: Situation): Move {
  const { branch, container, live, halted } = situation;
  if (situation.rollsBack) return nextUndo(situation) ?? (situation.winner && !branch.cause ? COMPLETE : STOP);

  const done = branch.finished === branch.setup.size && !container?.nextInput;
  if (halted && live > 0) return WAIT;
  // A container whose last node finished after a halt has completed, as a step that did so has.
  if (halted) return done && !branch.cause ? COMPLETE : STOP;
  if (!done && situation.overdue) return { type: 'overdue' };
  return (container?.next ?? nextOfSaga)(situation);
}
