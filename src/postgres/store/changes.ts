import {
  concatWith,
  defer,
  exhaustMap,
  ignoreElements,
  interval,
  map,
  merge,
  NEVER,
  Observable,
  retry,
  share,
  switchMap,
  takeWhile,
} from 'rxjs';
import type { StoreChange } from '../../engine/store/Store.js';
import { QUERY_DEADLINE, quoteIdentifier } from './database.js';
import { type Client, connectBeside, isDriverPool, type PostgresPool } from './pool.js';

const RECONNECT_DELAY = 500;
/** A connection that only listens would never learn that the network has dropped it. */
const PING_PERIOD = 30_000;

/**
 * Listens on a connection of its own. One borrowed from the pool would starve a small pool, and hold up `pool.end()`.
 *
 * A pooler in transaction mode would leave the `LISTEN` on a session that others share, and send them our ids. Its
 * mode cannot be told from here, so behind any pooler this stays silent, unless the user vouches for it.
 */
export function changesOf(
  pool: PostgresPool,
  schema: string,
  { trustsPooler }: { trustsPooler: boolean },
): Observable<StoreChange> | undefined {
  if (!isDriverPool(pool)) return undefined;

  return connectBeside(pool).pipe(
    switchMap(async (client) => (trustsPooler || (await isDirect(client)) ? client : undefined)),
    takeWhile((client) => client !== undefined),
    switchMap((client) => listen(client, schema)),
    concatWith(NEVER),
    retry({ delay: RECONNECT_DELAY }),
    share(),
  );
}

async function isDirect(client: Client): Promise<boolean> {
  const [session] = (await ask(client, 'select pg_backend_pid()::text as id')) as { id: string }[];
  return session?.id === String(client.processID);
}

function listen(client: Client, schema: string): Observable<StoreChange> {
  const heard = new Observable<StoreChange>((subscriber) => {
    client.on('notification', ({ payload = '' }) => toChanges(payload).forEach((change) => subscriber.next(change)));
  });
  const pings = interval(PING_PERIOD).pipe(
    exhaustMap(() => ask(client, 'select')),
    ignoreElements(),
  );
  // Whatever was submitted while nobody listened is still to be found.
  const missed = defer(() => ask(client, `listen ${quoteIdentifier(schema)}`)).pipe(
    map((): StoreChange => ({ type: 'claimable' })),
  );
  return merge(heard, pings, missed);
}

async function ask(client: Client, text: string): Promise<unknown[]> {
  return (await client.query({ text, query_timeout: QUERY_DEADLINE })).rows;
}

/**
 * The channel has the schema's name, and a payload is a JSON array: the type of the change, then the ids it concerns.
 * Anyone may notify on a channel, so what is not ours is passed over.
 */
function toChanges(payload: string): StoreChange[] {
  try {
    const [type, ...ids] = JSON.parse(payload) as unknown[];
    if (type === 'claimable') return [{ type }];
    if (type === 'appended' || type === 'cancelRequested' || type === 'signalled' || type === 'scheduled') {
      return ids.map((id) => ({ type, id: String(id) }));
    }
    return [];
  } catch {
    return [];
  }
}
