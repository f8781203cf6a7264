import { plannedAt } from '../../../operators/saga/decisions/planned.js';
import type { Plan, PlannedNode } from '../../../operators/saga/definition/Plan.js';
import type { SagaEvent } from '../../../operators/saga/events/SagaEvent.js';

/** A node that an execution started. */
export interface Visit<N extends PlannedNode = PlannedNode> {
  readonly path: string;
  readonly node: N;
  readonly completed: boolean;
  /** It started before any irreversible step. */
  readonly reversible: boolean;
  /** The innermost item that it is, or is in, of an `each` with `maxFailures`. */
  readonly tolerated: string | undefined;
  /** The outermost race that it has lost, or that a node around it has. */
  readonly lost: string | undefined;
  /** The path of the member that won it, if it is a race. */
  readonly winner: string | undefined;
}

/** The nodes that `events` started, in that order. */
export function routeOf(plan: Plan, events: readonly SagaEvent[]): Visit[] {
  const completed = new Set(events.flatMap((event) => (event.type === 'stepCompleted' ? event.step : [])));
  const starts = events.filter((event) => event.type === 'stepStarted');
  const noReturn = starts.findIndex((event) => event.irreversible);
  const winnerOf = (path: string): string | undefined =>
    plannedAt(plan, path)?.kind === 'race' ? [...completed].find((member) => parentOf(member) === path) : undefined;
  const lostBy = (path: string): string | undefined => {
    const losers = outwards(path).filter((member) => (winnerOf(parentOf(member)) ?? member) !== member);
    return losers.map(parentOf).at(-1);
  };
  return starts.map(({ step: path }, position) => ({
    path,
    node: plannedAt(plan, path) as PlannedNode,
    completed: completed.has(path),
    reversible: noReturn < 0 || position < noReturn,
    tolerated: toleratedAround(plan, path),
    lost: lostBy(path),
    winner: winnerOf(path),
  }));
}

/** The path of the container that holds the node at `path`. That of the execution's own saga is empty. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

/** The path itself, and those of the containers around it. */
export function outwards(path: string): string[] {
  return path ? [path, ...outwards(parentOf(path))] : [];
}

function toleratedAround(plan: Plan, path: string): string | undefined {
  const parent = parentOf(path);
  if (!parent) return undefined;
  const container = plannedAt(plan, parent);
  return container?.kind === 'each' && container.maxFailures ? path : toleratedAround(plan, parent);
}
