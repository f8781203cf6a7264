import type { StepStatus } from '../events/Execution.js';
import { positionIn } from '../state/paths.js';
import { plannedIn } from './planned.js';
import { type Move, type Situation, WAIT } from '../definition/Move.js';

/** A step that has settled is `pending` if `resume` reopened it, and the execution stopped before it ran again. */
const OWED: readonly (StepStatus | undefined)[] = ['completed', 'failed', 'pending'];

/**
 * Undoes a branch's nodes, last settled first: one at a time, or as many at once as an `each` runs. There is no move
 * once all are undone.
 */
export function nextUndo({ branch, plan, container, live, passed, winner }: Situation): Move | undefined {
  if (live >= (container?.maxConcurrent ?? 1)) return WAIT;
  for (let entry = passed ? passed.rest : branch.settled; entry; entry = entry.rest) {
    const node = plannedIn(plan, container?.contains === 'items', entry.name);
    const { status, body } = branch.nodes.at(positionIn(branch, entry.name) ?? -1) ?? {};
    // A container is always entered. Its steps' own statuses say what is left to undo in it.
    const owed = node?.kind === 'step' ? node.compensate && OWED.includes(status) : body;
    if (node && owed && entry.name !== winner) return { type: 'undo', node, entry };
  }
  return live > 0 ? WAIT : undefined;
}
