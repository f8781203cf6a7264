import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Saga } from '../../operators/saga/definition/Saga.js';
import type { Engine } from '../engine/contract/Engine.js';
import { createEngine } from '../engine/createEngine.js';
import { type Api, OPTIONAL_ACTIONS } from '../http/Api.js';
import { createApi } from '../http/createApi.js';
import { Problem } from '../http/Problem.js';
import type { UiCommand } from './command.js';
import { loadEngine } from './loadEngine.js';
import { openStore } from './openStore.js';
import { reasonOf } from './reasonOf.js';

const HOST = '127.0.0.1';
const NEED_DEFINITIONS = ['signal', 'rerun'];

/** A page that is being served. */
export interface Ui {
  readonly url: string;
  readonly close: () => Promise<void>;
}

/** Serves the operations page. Paths and drivers are looked up from `folder`. */
export async function startUi(command: UiCommand, folder: string): Promise<Ui> {
  const { store, close: closeStore } = await openStore(command.store, folder);
  const server = createServer();
  const close = async (): Promise<void> => {
    server.close().closeAllConnections();
    await closeStore();
  };

  try {
    const engine: Engine =
      command.engine === undefined
        ? createEngine<Saga>({ sagas: [], store })
        : await loadEngine(command.engine, folder, store);
    // In the path, since a browser would send a cookie to every other server on this host too.
    const basePath = `/${randomBytes(24).toString('base64url')}/`;
    server.on('request', getRequestListener(onlyUnder(basePath, apiOf(engine, basePath))));
    await once(server.listen(command.port, HOST), 'listening').catch((cause: unknown) => {
      throw new Error(`${reasonOf(cause)}. Choose another --port, or 0 for a free one.`, { cause });
    });
    return { url: `http://${HOST}:${(server.address() as AddressInfo).port}${basePath}`, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Whoever has the token could open the store itself, and so may see and do everything. */
function apiOf(engine: Engine, basePath: string): Api {
  const hasDefinitions = engine.sagaNames.length > 0;
  const actions = OPTIONAL_ACTIONS.filter((action) => hasDefinitions || !NEED_DEFINITIONS.includes(action));
  return createApi(engine, { basePath, actions, authorize: () => true, present: (execution) => execution });
}

function onlyUnder(secretPath: string, api: Api): (request: Request) => Promise<Response> | Response {
  const expected = Buffer.from(secretPath);
  return (request) => {
    const given = Buffer.alloc(expected.length);
    given.write(`${new URL(request.url).pathname}/`);
    if (timingSafeEqual(given, expected)) return api.fetch(request);
    return new Problem(403, 'Open the URL that the command printed, which holds its token').toResponse();
  };
}
