import { createServer, type RequestListener } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import type { Browser, CDPSession, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { listen } from '../http/listen.js';
import { launchChromium } from '../support/chromium.js';

/** Waits until `assertion` holds. */
export const eventually = (assertion: () => unknown) => vi.waitFor(assertion, { timeout: 30_000, interval: 20 });

/** Kills a tab's process. The command is never answered. */
export async function crash(tab: Page, devtools: CDPSession) {
  const crashed = tab.waitForEvent('crash');
  devtools.send('Page.crash').catch(() => {});
  await crashed;
}

/**
 * Bundles `entry` for a suite, as the global `app`. Each call of the result gives a test a new browser profile and a
 * server, whose requests other than those for the page go to `serve`.
 */
export function useSite(entry: URL, options?: Parameters<typeof launchChromium>[0]) {
  let browser: Browser;
  let bundle: string;

  beforeAll(async () => {
    const bundling = { bundle: true, platform: 'browser', globalName: 'app', write: false } as const;
    bundle = (await build({ entryPoints: [fileURLToPath(entry)], ...bundling })).outputFiles[0].text;
    browser = await launchChromium(options);
  });
  afterAll(() => browser?.close());

  return async (serve: RequestListener = (_, response) => response.end()) => {
    const origin = await listen(
      createServer((request, response) => {
        if (request.url === '/app.js') response.setHeader('content-type', 'text/javascript; charset=utf-8').end(bundle);
        else if (request.url === '/')
          response.end('<!doctype html><link rel="icon" href="data:,"><script src="app.js"></script>');
        else serve(request, response);
      }),
    );
    const profile = await browser.newContext();
    const uncaught: Error[] = [];
    profile.on('weberror', (error) => uncaught.push(error.error()));
    onTestFinished(async () => {
      await profile.close();
      expect(uncaught).toEqual([]);
    });

    const openTab = async (): Promise<Page> => {
      const tab = await profile.newPage();
      await tab.goto(origin);
      return tab;
    };
    return { origin, profile, openTab };
  };
}
