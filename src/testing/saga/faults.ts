import type { PlannedStep } from '../../../operators/saga/definition/kinds/step.js';
import type { Plan } from '../../../operators/saga/definition/Plan.js';
import { parentOf, type Visit } from './route.js';

/** The callbacks of a step that do work. */
export type Callback = 'beforeExecute' | 'execute' | 'onComplete' | 'compensate';

/** What is done to one execution. Nodes are named by path. */
export interface Fault {
  /** Finishes the sentence "When …". */
  readonly title: string;
  /** The callback fails, either in place of its work or once that is done. */
  readonly fail?: { readonly step: string; readonly callback: Callback; readonly afterEffect: boolean };
  /** A step, hooks included, or a compensation is run twice, as it is when a worker dies before it can say so. */
  readonly repeat?: { readonly step: string; readonly callback: 'execute' | 'compensate' };
  /** The cancel comes when the node settles, or `midway` through it. With no node, it comes before the first. */
  readonly cancel?: { readonly step?: string; readonly midway?: boolean };
  /** The order in which the steps of one parallel group settle. */
  readonly order?: readonly string[];
  /** This wait misses its deadline, and fails. */
  readonly miss?: string;
  /** This wait misses its deadline, and its `fallback` answers. */
  readonly fallBack?: string;
  /** The deadline of the saga at the path `branch` passes `during` one of the nodes in it. */
  readonly overdue?: { readonly branch: string; readonly during: string };
  /** The saga is built to outlive this, and what it then does is its own choice. */
  readonly survivable?: boolean;
}

export const NO_FAULT: Fault = { title: 'nothing goes wrong' };

/** The faults to try on a saga that takes `route`, at the nodes that `isNew` accepts. The plainest come first. */
function faultsAlong(route: readonly Visit[], isNew: (path: string) => boolean): Fault[] {
  const visits = route.filter(({ path, completed }) => completed && isNew(path));
  const reversible = visits.filter((visit) => visit.reversible);
  const fallible = visits.filter((visit) => visit.reversible || visit.tolerated);
  const groupOf = ({ path, node }: Visit): string[] =>
    route
      .filter((other) => isStep(other) && other.node.stage === node.stage && parentOf(other.path) === parentOf(path))
      .map((other) => other.path);
  const overdue = (visit: Visit): Fault[] =>
    visit.node.kind === 'child' ? overdueOf(visit.node.plan, visit.path, route) : [];

  return [
    ...reversible.filter(isStep).flatMap((step) => inOrders(cancelsOf(step), step.path, groupOf(step))),
    ...reversible.filter(isWait).map(({ path }) => interruptionOf(path)),
    ...fallible.filter(isStep).flatMap((step) => at(step, inOrders(failuresOf(step), step.path, groupOf(step)))),
    ...fallible.flatMap((visit) => at(visit, [...missOf(visit), ...overdue(visit)])),
    ...visits.filter(isStep).map(({ path: step }) => twice(`"${step}" runs twice`, step, 'execute')),
    ...reversible.filter(isStep).flatMap(repeatsOf),
  ];
}

/** The faults to try on a saga that takes `route` when nothing goes wrong. */
export function faultsOf(plan: Plan, route: readonly Visit[]): Fault[] {
  return [
    { title: 'a cancel comes before the first step', cancel: {} },
    ...faultsAlong(route, () => true),
    ...overdueOf(plan, '', route),
  ];
}

/** For each wait of `route` that has a fallback, the fault that calls on it. */
export function fallbacksOf(route: readonly Visit[]): Fault[] {
  return route
    .filter(({ node }) => node.kind === 'waitFor' && node.fallback && node.due !== Infinity)
    .map(({ path }) => ({ title: `"${path}" misses its deadline`, fallBack: path, survivable: true }));
}

/** The faults to try on the nodes of `detour` that run only once `fallback` has happened. */
export function faultsAfter(fallback: Fault, detour: readonly Visit[], usual: readonly Visit[]): Fault[] {
  const known = new Set(usual.map(({ path }) => path));
  return faultsAlong(detour, (path) => !known.has(path)).map((fault) => ({
    ...fault,
    ...fallback,
    title: `${fallback.title}, and ${fault.title}`,
  }));
}

function isStep(visit: Visit): visit is Visit<PlannedStep> {
  return visit.node.kind === 'step';
}

function isWait({ node }: Visit): boolean {
  return 'due' in node;
}

/** What a tolerated item leaves behind shows only once all else is undone too, so a cancel follows its rollback. */
function at({ tolerated }: Visit, failures: Fault[]): Fault[] {
  return tolerated ? failures.map((fault) => ({ ...fault, cancel: { step: tolerated }, survivable: true })) : failures;
}

function interruptionOf(step: string): Fault {
  return { title: `a cancel interrupts "${step}"`, cancel: { step, midway: true } };
}

function cancelsOf({ path: step, node }: Visit<PlannedStep>): Fault[] {
  const after = { title: `a cancel comes after "${step}"`, cancel: { step } };
  return node.interruptible ? [after, interruptionOf(step)] : [after];
}

function failuresOf({ path: step, node }: Visit<PlannedStep>): Fault[] {
  const callbacks = (['beforeExecute', 'execute', 'onComplete'] as const).filter((callback) => node[callback]);
  return callbacks.flatMap((callback) => {
    const subject = callback === 'execute' ? `"${step}"` : `${callback} of "${step}"`;
    return [false, true].map((afterEffect) => ({
      title: `${subject} fails ${afterEffect ? 'after' : 'before'} its effect`,
      fail: { step, callback, afterEffect },
    }));
  });
}

function missOf({ path, node }: Visit): Fault[] {
  const fails = node.kind === 'poll' || (node.kind === 'waitFor' && !node.fallback);
  return fails && node.due !== Infinity ? [{ title: `"${path}" misses its deadline`, miss: path }] : [];
}

/** A saga misses its deadline as late as it can, when there is most to undo. */
function overdueOf({ deadline }: Plan, branch: string, route: readonly Visit[]): Fault[] {
  if (deadline === Infinity) return [];
  const during = route
    .filter(({ path, node, completed, reversible }) => {
      return completed && reversible && !('plan' in node) && (!branch || path.startsWith(`${branch}/`));
    })
    .at(-1)?.path;
  const title = `${branch ? `"${branch}"` : 'the saga'} misses its deadline during "${during}"`;
  return during === undefined ? [] : [{ title, overdue: { branch, during } }];
}

function twice(title: string, step: string, callback: 'execute' | 'compensate'): Fault {
  return { title, repeat: { step, callback } };
}

function repeatsOf({ path: step, node }: Visit<PlannedStep>): Fault[] {
  const ofStep = twice(`"${step}" runs twice, and is rolled back`, step, 'execute');
  const ofCompensation = node.compensate ? [twice(`the compensation of "${step}" runs twice`, step, 'compensate')] : [];
  return [ofStep, ...ofCompensation].map((fault) => ({ ...fault, cancel: { step } }));
}

/**
 * Each fault of a group's `member`, with that member settling first and last, and the others forwards and backwards.
 * Over all members, that is every order of up to three, at a cost that stays linear for more.
 */
function inOrders(faults: Fault[], member: string, group: readonly string[]): Fault[] {
  const others = group.filter((name) => name !== member);
  if (others.length === 0) return faults;
  const orders = (others.length === 1 ? [others] : [others, [...others].reverse()]).flatMap((rest) => [
    [member, ...rest],
    [...rest, member],
  ]);
  return faults.flatMap((fault) =>
    orders.map((order) => ({ ...fault, order, title: `${fault.title}, and its group settles as ${order.join(', ')}` })),
  );
}
