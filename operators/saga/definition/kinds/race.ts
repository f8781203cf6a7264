import { nodesIn } from '../../state/paths.js';
import { containing, type PlannedContainer } from '../Container.js';
import { COMPLETE, type Move, type Situation, WAIT } from '../Move.js';
import { planned, type Site } from '../Planned.js';
import type { NodeConfig } from '../Step.js';

/**
 * A race starts all its members. The first to complete is the `winner` in the state, which halts the branch and rolls
 * the others back. `interpreter/finishLine.ts` says who is first.
 */
export function planRace(site: Site<'race'>, members: unknown, config: NodeConfig = {}): PlannedContainer {
  return {
    ...planned(site, config),
    ...containing('members', site.planMembers(members, 'in a race')),
    expand: () => ({}),
    next: nextOfMembers,
  };
}

/** The members that a container held when it started are started together. A later definition adds none. */
export function nextOfMembers({ branch, plan, live }: Situation): Move {
  if (live > 0) return WAIT;
  const pending = nodesIn(branch, undefined).flatMap(({ name, status }) => (status === 'pending' ? name : []));
  const nodes = plan.nodes.filter(({ name }) => pending.includes(name));
  return nodes.length > 0 ? { type: 'start', nodes } : COMPLETE;
}
