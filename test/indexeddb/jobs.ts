import type { ServerResponse } from 'node:http';
import { expect } from 'vitest';
import { eventually, useSite } from './rig.js';

declare const app: typeof import('./page.js');

export const COMPLETED = { status: 'completed', outputs: { a: 'done', b: 'done' } };

/** Serves `page.ts` for a suite. Each call of the result gives a test a new profile, whose tabs run its sagas. */
export function useJobs(options?: Parameters<typeof useSite>[1]) {
  const openSite = useSite(new URL('page.ts', import.meta.url), options);

  /** Steps are seen as `tab/execution/step`. They end at once, but for those in `held`, which the test answers. */
  return async function start(...held: string[]) {
    const steps: string[] = [];
    const open = new Map<string, ServerResponse>();
    const site = await openSite((request, response) => {
      const step = request.url!.slice(1);
      steps.push(step);
      if (held.includes(step)) open.set(step, response);
      else response.end('done');
    });
    const boot = async (name: string, config = {}) => {
      const tab = await site.openTab();
      await tab.evaluate(([tabName, options]) => app.boot(tabName, options), [name, config] as const);
      return tab;
    };
    const reached = (step: string) => eventually(() => expect(steps).toContain(step));
    return { ...site, steps, boot, reached, answer: (step: string, text = 'done') => open.get(step)!.end(text) };
  };
}
