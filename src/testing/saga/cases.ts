import { quote } from '../../../operators/support/check.js';
import type { Visit } from './route.js';

/**
 * Warns of each switch of which the `visits` took only some cases, unless the caller has `named` one of them, and so
 * knows. It throws for a named case that was not taken.
 */
export function checkCases(saga: string, visits: readonly Visit[], named: readonly string[]): void {
  const taken = new Set(visits.map(({ path }) => path));
  const switches = new Map(visits.flatMap(({ path, node }) => (node.kind === 'switch' ? [[path, node] as const] : [])));
  const cases = [...switches].map(([path, { plan }]) => plan.outline.steps.map((name) => `${path}/${name}`));

  const missed = named.find((path) => !taken.has(path) || !cases.flat().includes(path));
  if (missed !== undefined) throw new Error(`${saga} did not take the case ${quote(missed)} with this input.`);
  const unchecked = cases
    .filter((paths) => paths.some((path) => taken.has(path)) && !paths.some((path) => named.includes(path)))
    .flatMap((paths) => paths.filter((path) => !taken.has(path)));
  if (unchecked.length === 0) return;
  console.warn(
    `${saga} was not checked in ${unchecked.map(quote).join(', ')}. A switch needs one call of checkSaga for each case. ` +
      'Give each call the path of its case in the option "cases", and this warning goes away.',
  );
}
