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
}

/** The nodes that `events` started, in that order. */
export function routeOf(plan: Plan, events: readonly SagaEvent[]): Visit[] {
  const completed = new Set(events.flatMap((event) => (event.type === 'stepCompleted' ? event.step : [])));
  const starts = events.filter((event) => event.type === 'stepStarted');
  const noReturn = starts.findIndex((event) => event.irreversible);
  return starts.map(({ step: path }, position) => ({
    path,
    node: plannedAt(plan, path) as PlannedNode,
    completed: completed.has(path),
    reversible: noReturn < 0 || position < noReturn,
    tolerated: toleratedAround(plan, path),
  }));
}

/** The path of the container that holds the node at `path`. That of the execution's own saga is empty. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

function toleratedAround(plan: Plan, path: string): string | undefined {
  const parent = parentOf(path);
  if (!parent) return undefined;
  const container = plannedAt(plan, parent);
  return container?.kind === 'each' && container.maxFailures ? path : toleratedAround(plan, parent);
}
