// Sagas as plain data, which the model can read and fast-check can make.

/** What a callback does. It fails in its first `failures` attempts. */
export interface Work {
  as?: 'plain' | 'promise' | 'deafPromise' | 'observable';
  ms?: number;
  failures?: number;
}

export interface Policy {
  timeout?: number;
  abortGrace?: number;
  retry?: { count: number; delay?: number };
}

/** The one rate that a step or poll may name. A turn may be near enough to keep the slot, or be parked. */
export const RATE = { name: 'rate', count: 2, per: 700 };

export type Node = { skipped?: boolean; weight?: number; rate?: typeof RATE } & (
  | ({
      kind: 'step';
      execute: Work;
      beforeExecute?: Work;
      onComplete?: Work;
      compensate?: Work;
      compensateConfig?: Policy;
      interruptible?: boolean;
      irreversible?: boolean;
      /** Under a list, only the items at these indexes have the failures of `execute`. */
      failsIn?: number[];
    } & Policy)
  | { kind: 'sleep'; due: number }
  | { kind: 'poll'; readyAfter: number; every: number; deadline?: number }
  /** Its signal is sent `signalAt` ms after the submission. */
  | { kind: 'waitFor'; signalAt: number; deadline?: number; fallback?: boolean }
  | { kind: 'child'; tree: Tree }
  | { kind: 'each'; tree: Tree; count: number; maxConcurrent: number; maxFailures: number }
  | { kind: 'repeat'; tree: Tree; count: number }
  /** Its members are the one stage of its tree. */
  | { kind: 'race'; tree: Tree }
  | { kind: 'switch'; tree: Tree; chosen: string }
);

/** Stages in order. A stage of several nodes is a parallel group. */
export interface Tree {
  stages: Record<string, Node>[];
  deadline?: number;
  /** Only the root has it. */
  onFailure?: 'hold';
  /** Whether it has a schema, and whether that answers with a promise. */
  schema?: 'plain' | 'promise';
}

export const nodesOf = (tree: Tree): [string, Node][] => tree.stages.flatMap((stage) => Object.entries(stage));
export const parentOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf('/'), 0));
export const isUnder = (path: string, outer: string) => outer === '' || path.startsWith(`${outer}/`);
/** The nodes of a snapshot, each before its children. */
export const flatten = (steps: readonly any[]): any[] => steps.flatMap((it) => [it, ...flatten(it.children ?? [])]);

/** Every node and item that a tree may run, by path. An item is a `child`. */
export function pathsOf(tree: Tree, prefix = ''): [string, Node][] {
  return nodesOf(tree).flatMap(([name, node]): [string, Node][] => {
    const path = prefix + name;
    if (!('tree' in node)) return [[path, node]];
    if (!('count' in node)) return [[path, node], ...pathsOf(node.tree, `${path}/`)];
    const items = Array.from({ length: node.count }, (_, n): [string, Node][] => [
      [`${path}/${n}`, { kind: 'child', tree: node.tree }],
      ...pathsOf(node.tree, `${path}/${n}/`),
    ]);
    return [[path, node], ...items.flat()];
  });
}

// For trees that are written by hand.
export const step = (more: object = {}): Node => ({ kind: 'step', execute: {}, compensate: {}, ...more });
export const takes = (ms: number, more: object = {}) => step({ execute: { ms }, ...more });
export const flaky = (failures: number, count: number, delay = 15) =>
  step({ execute: { failures }, retry: { count, delay } });
export const failing = (more: object = {}) => step({ execute: { failures: 9 }, ...more });
export const treeOf = (...stages: Record<string, Node>[]): Tree => ({ stages });
export const each = (tree: Tree, maxConcurrent: number, maxFailures = 0): Node => ({
  kind: 'each',
  tree,
  count: 3,
  maxConcurrent,
  maxFailures,
});
export const race = (members: Record<string, Node>): Node => ({ kind: 'race', tree: treeOf(members) });
