import { check, isSpan, textRule } from '../../support/check.js';
import type { PlannedNode, PlannedWait } from '../definition/Plan.js';
import { isDate } from '../definition/Due.js';
import type { Fact } from '../events/SagaEvent.js';
import { askerOf } from './ask.js';
import { expand } from './expand.js';
import type { Frame } from './Frame.js';
import { activityOf, launch } from './launch.js';
import { earn, shareOf } from './percent.js';

const aTime = textRule('milliseconds or a valid Date', (it) => (isSpan(it) || isDate(it)) && !Number.isNaN(+it));

/** Starts nodes together. It asks every `when` first, so that if one throws, none of them starts. */
export function startNodes(frame: Frame, nodes: readonly PlannedNode[]): void {
  const wanted = nodes.some(({ when }) => when) ? withoutSkipped(frame, nodes) : nodes;
  for (const node of wanted) {
    try {
      start(frame, node);
    } catch (error) {
      const step = frame.pathOf(node);
      frame.learn(startOf(step, node));
      return frame.learn({ type: 'stepFailed', step, error, attempts: 1 });
    }
  }
}

function withoutSkipped(frame: Frame, nodes: readonly PlannedNode[]): PlannedNode[] {
  const wanted: PlannedNode[] = [];
  for (const node of nodes) {
    try {
      if (isWanted(frame, node)) wanted.push(node);
      else skip(frame, node);
    } catch (error) {
      frame.learn({ type: 'stepFailed', step: frame.pathOf(node), error, attempts: 0 });
      return [];
    }
  }
  return wanted;
}

/** A node that was started before, and is resumed, is not asked again. */
function isWanted(frame: Frame, node: PlannedNode): boolean {
  if (!node.when || frame.stateAt(frame.positionOf(node)).startedAt !== undefined) return true;
  return Boolean(askerOf(frame, node)('when', node.when));
}

function skip(frame: Frame, node: PlannedNode): void {
  earn(frame, shareOf(frame, node), 0);
  frame.learn({ type: 'stepSkipped', step: frame.pathOf(node) });
}

/** A container does nothing by itself, so its start needs no write of its own. What throws here has learned nothing. */
function start(frame: Frame, node: PlannedNode): void {
  const step = frame.pathOf(node);
  if (!('plan' in node)) {
    const started = startOf(step, node);
    return launch(frame, activityOf(frame, node), node.kind === 'step' ? [started] : [started, waitOf(frame, node)]);
  }
  for (const fact of [startOf(step, node), ...expand(frame, node)]) frame.learn(fact);
  frame.open(node, false);
}

function startOf(step: string, { kind, irreversible }: PlannedNode): Fact {
  if (kind !== 'step') return { type: 'stepStarted', step, kind };
  return irreversible ? { type: 'stepStarted', step, irreversible } : { type: 'stepStarted', step };
}

/** Works out a wait's `due` as a moment. */
function waitOf(frame: Frame, node: PlannedWait): Fact {
  const step = frame.pathOf(node);
  const option = node.kind === 'sleep' ? 'due' : 'deadline';
  const due = typeof node.due === 'function' ? askerOf(frame, node)(option, node.due) : node.due;
  check(`Step "${step}"`, option, isDate(due) && Number.isNaN(+due) ? String(due) : due, aTime);
  const wakeAt = isDate(due) ? +due : frame.host.scheduler.now() + Math.max(due, 0);
  return wakeAt < Infinity ? { type: 'stepWaiting', step, wakeAt } : { type: 'stepWaiting', step };
}
