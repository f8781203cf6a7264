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
  /** These waits miss their deadlines, and their `fallback`s answer. */
  readonly fallBack?: readonly string[];
  /** These members win their races. Any other race goes to its first member. */
  readonly favoured?: readonly string[];
  /** The deadline of the saga at the path `branch` passes `during` one of the nodes in it. */
  readonly overdue?: { readonly branch: string; readonly during: string };
  /** The saga is built to outlive this, and what it then does is its own choice. */
  readonly survivable?: boolean;
}

export const NO_FAULT: Fault = { title: 'nothing goes wrong' };

/** The faults to try on a saga that takes `route`, at the nodes that `isNew` accepts. The plainest come first. */
function faultsAlong(route: readonly Visit[], isNew: (visit: Visit) => boolean): Fault[] {
  const visits = route.filter((visit) => visit.completed && !visit.lost && isNew(visit));
  const losers = route.filter((visit) => visit.lost && isNew(visit)).filter(isStep);
  const reversible = visits.filter((visit) => visit.reversible);
  const fallible = visits.filter((visit) => visit.reversible || visit.tolerated);
  const groupOf = ({ path, node }: Visit): string[] =>
    route
      .filter((other) => isStep(other) && other.node.stage === node.stage && parentOf(other.path) === parentOf(path))
      .filter((other) => !other.lost)
      .map((other) => other.path);
  const overdue = (visit: Visit): Fault[] =>
    visit.node.kind === 'child' ? overdueOf(visit.node.plan, visit.path, route) : [];

  return [
    ...reversible.filter(isStep).flatMap((step) => inOrders(cancelsOf(step), step.path, groupOf(step))),
    ...reversible.filter(isWait).map(({ path }) => interruptionOf(path)),
    ...reversible.filter(({ winner }) => winner).map(({ path }) => cancelAfter(path)),
    ...fallible
      .filter(isStep)
      .flatMap((step) => within(step.tolerated, inOrders(failuresOf(step), step.path, groupOf(step)))),
    ...fallible.flatMap((visit) => within(visit.tolerated, [...missOf(visit), ...overdue(visit)])),
    ...visits.filter(isStep).map(({ path: step }) => twice(`"${step}" runs twice`, step, 'execute')),
    ...reversible.filter(isStep).flatMap(repeatsOf),
    ...losers.flatMap(faultsOfLoser),
  ];
}

/** What to try next, once the route of a trial is known. */
export interface Lead {
  readonly faults: readonly Fault[];
  /** Each takes the saga another way, whose route may show more to try. */
  readonly detours: readonly Fault[];
}

/** What to try on a saga that takes `route` when nothing goes wrong. */
export function leadOf(plan: Plan, route: readonly Visit[]): Lead {
  const first = { title: 'a cancel comes before the first step', cancel: {} };
  return {
    faults: [first, ...faultsAlong(route, () => true), ...overdueOf(plan, '', route)],
    detours: detoursAlong(route, () => true),
  };
}

/** What to try on the part of `route` that only `detour` leads to, and that none of the `known` visits covers. */
export function leadAfter(detour: Fault, route: readonly Visit[], known: readonly Visit[]): Lead {
  const isNew = ({ path, lost, winner }: Visit): boolean =>
    !known.some((it) => it.path === path && it.lost === lost && it.winner === winner);
  const isNewNode = (visit: Visit): boolean => isNew(visit) && !known.some((it) => it.path === visit.path && !it.lost);
  const after = ({ title, fallBack = [], favoured = [], ...fault }: Fault): Fault => ({
    ...fault,
    title: `${detour.title}, and ${title}`,
    fallBack: fallBack.concat(detour.fallBack ?? []),
    favoured: favoured.concat(detour.favoured ?? []),
    survivable: true,
  });
  return { faults: faultsAlong(route, isNew).map(after), detours: detoursAlong(route, isNewNode).map(after) };
}

/** Each wait that has a fallback calls on it, and each member that lost a race wins it. */
function detoursAlong(route: readonly Visit[], isNew: (visit: Visit) => boolean): Fault[] {
  const visits = route.filter((visit) => !visit.lost && isNew(visit));
  const fallbacks = visits
    .filter(({ node }) => node.kind === 'waitFor' && node.fallback && node.due !== Infinity)
    .map(({ path }) => ({ title: `"${path}" misses its deadline`, fallBack: [path] }));
  const winners = route
    .filter(({ path, lost }) => lost === parentOf(path) && visits.some((race) => race.path === lost))
    .map(({ path }) => ({ title: `"${path}" wins its race`, favoured: [path] }));
  return [...fallbacks, ...winners].map((detour) => ({ ...detour, survivable: true }));
}

function isStep(visit: Visit): visit is Visit<PlannedStep> {
  return visit.node.kind === 'step';
}

function isWait({ node }: Visit): boolean {
  return 'due' in node;
}

/**
 * What a tolerated item or a race's loser leaves behind shows only once all else is undone too. So a cancel follows
 * the node that `outlives` the faults, if one does.
 */
function within(outlives: string | undefined, faults: Fault[]): Fault[] {
  return outlives ? faults.map((fault) => ({ ...fault, cancel: { step: outlives }, survivable: true })) : faults;
}

function faultsOfLoser(step: Visit<PlannedStep>): Fault[] {
  const faults = within(step.lost, [...failuresOf(step), ...repeatsOf(step)]);
  return faults.map((fault) => ({ ...fault, title: `${fault.title}, having lost "${step.lost as string}"` }));
}

function cancelAfter(step: string): Fault {
  return { title: `a cancel comes after "${step}"`, cancel: { step } };
}

function interruptionOf(step: string): Fault {
  return { title: `a cancel interrupts "${step}"`, cancel: { step, midway: true } };
}

function cancelsOf({ path: step, node }: Visit<PlannedStep>): Fault[] {
  return [cancelAfter(step), ...(node.interruptible ? [interruptionOf(step)] : [])];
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
    .filter(({ path, node, completed, reversible, lost }) => {
      return completed && reversible && !lost && !('plan' in node) && (!branch || path.startsWith(`${branch}/`));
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
