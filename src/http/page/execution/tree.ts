import type { StepBody } from '../../views/bodies.js';
import { hasFailed } from '../../views/urgency.js';

/** Every node that the server sent, each before its children. */
export function nodesOf(steps: readonly StepBody[] = []): StepBody[] {
  return steps.flatMap((step) => [step, ...nodesOf(step.children)]);
}

/** The failures that stopped an execution. One within a container that did not fail was tolerated. */
export function culpritsOf(steps: readonly StepBody[] = []): StepBody[] {
  return steps.filter(hasFailed).flatMap((step) => {
    const within = culpritsOf(step.children);
    return within.length > 0 ? within : [step];
  });
}

export function hasItems({ kind }: StepBody): boolean {
  return kind === 'each' || kind === 'repeat';
}

/** The paths of the `waitFor`s that have not started. */
export function waitsToCome(steps: readonly StepBody[] = []): string[] {
  return nodesOf(steps).flatMap(({ signals = [] }) => signals);
}
