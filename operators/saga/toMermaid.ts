import { check, isObject, optional, rule } from '../support/check.js';
import { aSaga, type Plan, type PlannedNode, planOf } from './definition/Plan.js';
import type { Saga } from './definition/Saga.js';
import type { Execution, ExecutionStep, StepStatus } from './events/Execution.js';

/** Outlines only, so that the text reads on any theme. Where items differ, the first of these that one has counts. */
const COLOURS: Record<StepStatus, string> = {
  compensationFailed: '#cf222e',
  failed: '#cf222e',
  compensating: '#bf8700',
  running: '#0969da',
  waiting: '#0969da',
  compensated: '#bf8700',
  completed: '#1a7f37',
  skipped: '#8c959f',
  pending: '#8c959f',
};

/**
 * Draws a saga as a Mermaid flowchart: its nodes in order, each container as a box, and each compensation at the end
 * of a dotted line. The saga of an `each` or `repeat` is drawn once.
 *
 * @param execution A snapshot, from `toExecutions` or the engine. Each node then has its status, and one in an `each`
 * or `repeat` counts those of all items.
 */
export function toMermaid(saga: Saga, execution?: Pick<Execution, 'steps'>): string {
  const anExecution = rule('a snapshot with steps', (it) => isObject(it) && Array.isArray(it.steps));
  check('toMermaid', 'the saga', saga, aSaga);
  check('toMermaid', 'the execution', execution, optional(anExecution));
  const lines = drawPlan(planOf(saga), 'n', execution?.steps ?? []);
  return ['flowchart TD', ...indent(lines)].join('\n');
}

/** @param steps What the execution has of these nodes. Under a list, each name stands once for each item. */
function drawPlan({ nodes }: Plan, prefix: string, steps: readonly ExecutionStep[]): string[] {
  const idsAt = (stage: number | undefined): string[] =>
    nodes.flatMap((node, position) => (node.stage === stage ? `${prefix}${position}` : []));
  return nodes.flatMap((node, position) => {
    const id = `${prefix}${position}`;
    const own = steps.filter(({ name }) => name === node.name);
    const arrows = idsAt(nodes[node.stage - 1]?.stage).map((earlier) => `${earlier} --> ${id}`);
    return [...drawNode(node, id, own), ...arrows, ...styleOf(id, own)];
  });
}

function drawNode(node: PlannedNode, id: string, steps: readonly ExecutionStep[]): string[] {
  const name = escape(node.name);
  const traits = [
    node.kind !== 'step' && node.kind,
    node.when && 'optional',
    node.kind === 'step' && node.irreversible && 'irreversible',
  ];
  const notes = [...traits.filter(Boolean), ...statusesOf(steps)].join(', ');
  const label = notes ? `"${name} (${notes})"` : `"${name}"`;
  if ('plan' in node) {
    const children = childrenOf(steps);
    const inner = drawPlan(node.plan, `${id}_`, node.contains === 'items' ? childrenOf(children) : children);
    return [`subgraph ${id}[${label}]`, ...indent(inner), 'end'];
  }
  if (node.kind !== 'step') return [`${id}([${label}])`];
  return [`${id}[${label}]`, ...(node.compensate ? [`${id} -.-> ${id}u[/"undo ${name}"/]`] : [])];
}

function statusesOf(steps: readonly ExecutionStep[]): string[] {
  const countOf = (status: string): number => steps.filter((step) => step.status === status).length;
  const statuses = [...new Set(steps.map(({ status }) => status))];
  return steps.length > 1 ? statuses.map((status) => `${countOf(status)} ${status}`) : statuses;
}

function styleOf(id: string, steps: readonly ExecutionStep[]): string[] {
  const found = Object.entries(COLOURS).find(([status]) => steps.some((step) => step.status === status));
  return found ? [`style ${id} stroke:${found[1]},stroke-width:2px`] : [];
}

function childrenOf(steps: readonly ExecutionStep[]): ExecutionStep[] {
  return steps.flatMap(({ children = [] }) => children);
}

/** Mermaid reads HTML, Markdown and some keywords even between quotes, so all but words become its entity codes. */
function escape(name: string): string {
  return name.replace(/(?!\b-\b)[^\p{L}\p{N}]/gu, (character) => `#${character.codePointAt(0) as number};`);
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
