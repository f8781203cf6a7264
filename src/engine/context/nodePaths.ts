import type { Plan, PlannedNode } from '../../../operators/saga/definition/Plan.js';
import { nodesIn, pathTo } from '../../../operators/saga/state/paths.js';
import type { Branch } from '../../../operators/saga/state/state.js';

/** The nodes of a definition at every depth. A path here has no numbers of items: `replicas/create`. */
export interface NodePaths {
  /** Those inside containers, if there are any. An execution's first record lists them beside its own steps. */
  readonly nested: readonly string[] | undefined;
  /** Short text that differs between definitions whose nodes differ in more than their callbacks and timing. */
  readonly shape: string;
  /** Those of `paths` that it neither has nor names as removed. */
  readonly lacking: (paths: readonly string[]) => string[];
}

const known = new WeakMap<Plan, NodePaths>();

export function nodePathsOf(plan: Plan): NodePaths {
  const found = known.get(plan) ?? collect(plan);
  known.set(plan, found);
  return found;
}

/** The paths of the nodes that a log has named, which a deploy may have added to since its submission. */
export function pathsIn(branch: Branch, around?: string, paths = new Set<string>()): Set<string> {
  for (const { name, body } of nodesIn(branch, undefined)) {
    const isItem = !branch.setup.positions;
    const path = isItem ? around : pathTo(around, name);
    if (path !== undefined) paths.add(path);
    if (body) pathsIn(body, path, paths);
  }
  return paths;
}

function collect(root: Plan): NodePaths {
  const present = new Set<string>();
  const removed: string[] = [];
  const traits: unknown[] = [];
  const visit = (plan: Plan, around?: string): void => {
    removed.push(...plan.removed.map((name) => pathTo(around, name)));
    for (const node of plan.nodes) {
      const path = pathTo(around, node.name);
      present.add(path);
      traits.push(path, traitsOf(node));
      if ('plan' in node) visit(node.plan, path);
    }
  };
  visit(root);

  const isRemoved = (path: string): boolean => removed.some((gone) => `${path}/`.startsWith(`${gone}/`));
  const nested = [...present].filter((path) => path.includes('/'));
  return {
    nested: nested.length > 0 ? nested : undefined,
    shape: hash(JSON.stringify([traits, removed])),
    lacking: (paths) => paths.filter((path) => !present.has(path) && !isRemoved(path)),
  };
}

/** What decides whether a log fits a node, and whether an execution that only waited still does. */
function traitsOf(node: PlannedNode): unknown[] {
  const { kind, stage, irreversible } = node;
  const own = 'plan' in node ? [node.maxConcurrent, node.plan.deadline] : node.kind === 'step' && !node.compensate;
  return [kind, stage, irreversible, own];
}

/** FNV-1a. Only the few definitions that one saga has at a time must differ in it. */
function hash(text: string): string {
  let sum = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) sum = Math.imul(sum ^ text.charCodeAt(index), 0x01000193);
  return (sum >>> 0).toString(36);
}
