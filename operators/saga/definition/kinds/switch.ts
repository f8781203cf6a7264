import { aFunction, check, quote, textRule } from '../../../support/check.js';
import { containing, type PlannedContainer } from '../Container.js';
import { planned, type Site } from '../Planned.js';
import type { NodeConfig, WhenContext } from '../Step.js';
import { nextOfMembers } from './race.js';

/** A switch is a race of one: it holds only the case that `choose` names. */
export function planSwitch(
  site: Site<'switch'>,
  choose: (context: WhenContext) => unknown,
  cases: unknown,
  config: NodeConfig = {},
): PlannedContainer {
  check(site.owner, 'choose', choose, aFunction);
  const plan = site.planMembers(cases);
  const { steps } = plan.outline;
  const aCase = textRule(`one of ${steps.map(quote).join(', ')}`, (name) => steps.includes(name as string));
  return {
    ...planned(site, config),
    ...containing('members', plan),
    expand: (ask) => ({ only: plan.nodes[steps.indexOf(ask('choose', choose, aCase) as string)] }),
    next: nextOfMembers,
  };
}
