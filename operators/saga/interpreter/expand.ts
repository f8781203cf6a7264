import { check, rule } from '../../support/check.js';
import { checkGrowth } from '../decisions/limits.js';
import type { PlannedContainer, PlannedRepeat } from '../definition/Plan.js';
import type { Fact } from '../events/SagaEvent.js';
import { outputOf } from '../state/outputs.js';
import { ask } from './ask.js';
import type { Frame } from './Frame.js';

const anArray = rule('an array', Array.isArray);

/** Asks a container that has just started what its children are, and gives the facts that say so. It may throw. */
export function expand(frame: Frame, node: PlannedContainer): Fact[] {
  if (node.kind === 'repeat') return grow(frame, node, 0, []);
  if (node.kind === 'child') return node.input ? grow(frame, node, 0, [ask(frame, node, 'input', node.input)]) : [];
  const items = ask(frame, node, 'items', node.items);
  check(`Step "${frame.pathOf(node)}"`, 'the result of items', items, anArray);
  return grow(frame, node, 0, items);
}

/** As {@link expand}, for the next round of a `repeat`. There are no facts if there is no round. */
export function nextRound(frame: Frame, node: PlannedRepeat): Fact[] {
  const rounds = frame.stateAt(frame.positionOf(node)).body;
  const index = rounds?.setup.size ?? 0;
  const last = rounds?.nodes.at(index - 1);
  const previous = last && (outputOf(last, frame.host.values.decode) as object);
  const input = ask(frame, node, 'next', node.next, { index, previous });
  return input === undefined || input === null ? [] : grow(frame, node, index, [input]);
}

function grow(frame: Frame, node: PlannedContainer, known: number, inputs: readonly unknown[]): Fact[] {
  const { state, values } = frame.host;
  const { outline, nodes } = node.plan;
  const step = frame.pathOf(node);
  const count = known + inputs.length;
  const added = inputs.length * Math.max(nodes.length, 1);
  checkGrowth(step, { items: count, levels: levelOf(frame) + 1, nodes: state.nodeCount + added });

  const given = Array.from(inputs, (input, nth): Fact => {
    const branch = node.kind === 'child' ? step : `${step}/${known + nth}`;
    return { type: 'inputGiven', branch, given: values.encode(input, 'input', branch) };
  });
  // JSON has no `Infinity`, and no more than all can fail.
  const tolerance = node.kind === 'each' && node.maxFailures > 0 && { maxFailures: Math.min(node.maxFailures, count) };
  return [{ type: 'stepExpanded', step, count, ...outline, ...tolerance }, ...given];
}

/** An item is on the level of its list. */
function levelOf({ mount, list }: Frame): number {
  return mount ? levelOf(mount.parent) + (list ? 0 : 1) : 0;
}
