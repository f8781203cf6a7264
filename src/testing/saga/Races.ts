import { plannedAt } from '../../../operators/saga/decisions/planned.js';
import type { PlannedContainer } from '../../../operators/saga/definition/Container.js';
import type { Plan, PlannedNode } from '../../../operators/saga/definition/Plan.js';
import type { WhenContext } from '../../../operators/saga/definition/Step.js';
import { outwards, parentOf } from './route.js';

/** A `repeat` that reminds until another member wins has no end, so its turn to win ends it after these. */
const MOST_ROUNDS = 3;

/** Says who is to win each race of one execution: the member that is favoured, or else the first that is not skipped. */
export class Races {
  readonly #plan: Plan;
  readonly #favoured: readonly string[];
  readonly #skipped = new Set<string>();

  constructor(plan: Plan, favoured: readonly string[] = []) {
    this.#plan = plan;
    this.#favoured = favoured;
  }

  /** Whether the node at `path` is a member of a race, or lies in one. */
  surround(path: string): boolean {
    return outwards(path).some((inner) => this.#raceOf(inner));
  }

  /** The members that are to win the races which the node at `path` is to lose. */
  winnersOver(path: string): string[] {
    return outwards(path).flatMap((member) => {
      const members = this.#raceOf(member)?.plan.nodes.map(({ name }) => `${parentOf(member)}/${name}`) ?? [];
      const running = members.filter((it) => !this.#skipped.has(it));
      const winner = running.find((it) => this.#favoured.includes(it)) ?? running[0];
      return winner === undefined || winner === member ? [] : winner;
    });
  }

  /** Rigs a node in a race. A skip is noted as `when` answers, since the other members start before its event. */
  rig(node: PlannedNode): PlannedNode {
    const when: PlannedNode['when'] = (context) => {
      const wanted = node.when ? node.when(context) : true;
      if (!wanted || !hasWantedMember(node, context)) this.#skipped.add(context.path);
      return wanted;
    };
    if (!('plan' in node) || !node.nextInput) return { ...node, when };
    const nextInput: PlannedContainer['nextInput'] = (ask, index, previous) => {
      const favoured = ask('next', ({ path }) => outwards(path).some((outer) => this.#favoured.includes(outer)));
      return favoured && index >= MOST_ROUNDS ? undefined : node.nextInput?.(ask, index, previous);
    };
    return { ...node, when, nextInput };
  }

  #raceOf(member: string): PlannedContainer | undefined {
    const around = plannedAt(this.#plan, parentOf(member));
    return around?.kind === 'race' ? around : undefined;
  }
}

/** A race or switch is skipped only after it has started, which is too late for its rivals to hear. So this looks ahead. */
function hasWantedMember(node: PlannedNode, context: WhenContext): boolean {
  if (!('plan' in node) || node.contains !== 'members') return true;
  const { only } = node.expand?.((_, callback) => callback(context)) ?? {};
  return (only ? [only] : node.plan.nodes).some((member) => {
    const inner = { ...context, path: `${context.path}/${member.name}` };
    return (!member.when || member.when(inner)) && hasWantedMember(member, inner);
  });
}
