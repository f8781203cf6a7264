import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { eventually, useSite } from '../indexeddb/rig.js';
import { chromium } from '../support/chromium.js';
import { describeWith } from '../support/programs.js';

declare const app: typeof import('./resumable-upload.page.js');

describeWith(chromium, 'the resumable upload, in Chromium', () => {
  const openSite = useSite(new URL('resumable-upload.page.ts', import.meta.url));

  /** Uploads ten parts to a server that takes the first five, and leaves the next three open. */
  async function halfWay() {
    const content = randomBytes(4_750).toString('hex');
    const server = {
      stalls: true,
      refusesToAbandon: false,
      sent: [] as number[],
      parts: new Map<string, string>(),
      files: new Map<string, string>(),
    };
    const { openTab } = await openSite((request, response) => {
      const name = request.url!.split('/')[2];
      void text(request).then((body) => {
        if (request.method === 'DELETE' && server.refusesToAbandon) return response.writeHead(503).end();
        if (request.method === 'DELETE') server.parts.clear();
        if (request.method === 'POST')
          server.files.set(
            name,
            body
              .split(',')
              .map((etag) => server.parts.get(etag))
              .join(''),
          );
        if (request.method !== 'PUT') return response.end();
        server.sent.push(Number(name));
        if (server.stalls && Number(name) >= 5) return undefined;
        server.parts.set(`etag${name}`, body);
        return response.end(`etag${name}`);
      });
    });
    const tab = await openTab();
    const shows = (upload: object) =>
      eventually(async () => expect(await tab.evaluate(() => app.shown)).toMatchObject([upload]));
    const copies = (count: number) =>
      eventually(async () => expect(await tab.evaluate(() => app.countCopies())).toBe(count));

    await tab.evaluate((bytes) => app.uploads.add(new File([bytes], 'film')), content);
    await eventually(() => expect(server.sent).toHaveLength(8));
    await shows({ name: 'film', status: 'running', percent: 50 });
    await copies(1);
    server.stalls = false;
    return { content, server, tab, shows, copies };
  }

  it('goes on after a reload, and sends no finished part again', async () => {
    const { content, server, tab, shows, copies } = await halfWay();
    await tab.reload();
    await shows({ name: 'film', status: 'completed', percent: 100 });
    expect(server.sent.slice(8).sort((a, b) => a - b)).toEqual([5, 6, 7, 8, 9]);
    expect(server.files.get('film')).toBe(content);
    await copies(0);
  });

  it('outlasts many reloads during one slow part', async () => {
    const { content, server, tab, shows } = await halfWay();
    server.stalls = true;
    for (let reloads = 1; reloads <= 6; reloads++) {
      await tab.reload();
      await eventually(() => expect(server.sent).toHaveLength(8 + 3 * reloads));
    }
    server.stalls = false;
    await tab.reload();
    await shows({ status: 'completed' });
    expect(server.files.get('film')).toBe(content);
  });

  it('keeps the file of an upload that is stuck, until it is resumed and has finished', async () => {
    const { server, tab, shows, copies } = await halfWay();
    server.refusesToAbandon = true;
    await tab.evaluate(async () => void (await app.uploads.cancel(app.shown[0].id)));
    await shows({ status: 'stuck' });
    await tab.reload();
    await shows({ status: 'stuck' });
    await copies(1);

    server.refusesToAbandon = false;
    await tab.evaluate(() => app.uploads.resume(app.shown[0].id));
    await shows({ status: 'cancelled' });
    await copies(0);
  });

  it('leaves nothing behind when it is cancelled', async () => {
    const { server, tab, shows, copies } = await halfWay();
    await tab.evaluate(async () => void (await app.uploads.cancel(app.shown[0].id)));
    await shows({ status: 'cancelled' });
    expect([server.parts.size, server.files.size]).toEqual([0, 0]);
    await copies(0);
  });
});
