import { checkGrowth } from '../decisions/limits.js';
import type { Expansion, PlannedContainer } from '../definition/Container.js';
import type { Fact } from '../events/SagaEvent.js';
import { outputOf } from '../state/outputs.js';
import { askerOf } from './ask.js';
import type { Frame } from './Frame.js';

/** Asks a container that has just started what its children are, and gives the facts that say so. It may throw. */
export function expand(frame: Frame, node: PlannedContainer): Fact[] {
  return node.expand ? grow(frame, node, 0, node.expand(askerOf(frame, node))) : [];
}

/** As {@link expand}, for the next round of a `repeat`. There are no facts if there is no round. */
export function nextRound(frame: Frame, node: PlannedContainer): Fact[] {
  const rounds = frame.stateAt(frame.positionOf(node)).body;
  const index = rounds?.setup.size ?? 0;
  const last = rounds?.nodes.at(index - 1);
  const previous = last && (outputOf(last, frame.host.values.decode) as object);
  const input = node.nextInput?.(askerOf(frame, node), index, previous);
  return input === undefined ? [] : grow(frame, node, index, { inputs: [input] });
}

function grow(frame: Frame, node: PlannedContainer, known: number, { inputs = [], only }: Expansion): Fact[] {
  const { state, values } = frame.host;
  const outline = only ? { steps: [only.name], kinds: [only.kind] } : node.plan.outline;
  const step = frame.pathOf(node);
  const count = node.contains === 'items' ? known + inputs.length : 1;
  const added = (count - known) * Math.max(outline.steps.length, 1);
  checkGrowth(step, { items: count, levels: levelOf(frame) + 1, nodes: state.nodeCount + added });

  const given = Array.from(inputs, (input, nth): Fact => {
    const branch = node.contains === 'items' ? `${step}/${known + nth}` : step;
    return { type: 'inputGiven', branch, given: values.encode(input, 'input', branch) };
  });
  // JSON has no `Infinity`, and no more than all can fail.
  const tolerance = node.maxFailures ? { maxFailures: Math.min(node.maxFailures, count) } : undefined;
  return [{ type: 'stepExpanded', step, count, ...outline, ...tolerance }, ...given];
}

/** An item is on the level of its list. */
function levelOf({ mount }: Frame): number {
  return mount ? levelOf(mount.parent) + (mount.node.contains === 'items' ? 0 : 1) : 0;
}
