import { catchError, firstValueFrom, Observable, of, switchMap, timeout } from 'rxjs';

/** The part of a `pg.Pool` that the store uses. */
export interface PostgresPool {
  query(config: { text: string; values?: unknown[]; query_timeout?: number }): Promise<{ rows: unknown[] }>;
  on(event: 'error', listener: (error: Error) => void): unknown;
  off(event: 'error', listener: (error: Error) => void): unknown;
  /** The settings of the pool's connections, for those that the store opens beside it. */
  readonly options?: object;
}

/** A pool, or one client. */
export type Queryable = Pick<PostgresPool, 'query'>;

/** A real `pg.Pool`. A wrapper that a user made has less, and gets no connections beside it. */
export interface DriverPool extends Queryable {
  readonly options: { readonly max: number; readonly onConnect?: (client: Client) => unknown };
  readonly Client: new (options: object) => Client;
  readonly totalCount: number;
  readonly idleCount: number;
  readonly waitingCount: number;
  readonly ending: boolean;
  emit(event: 'connect' | 'remove', client: Client): unknown;
}

/** A `pg.Client`. */
export interface Client extends Queryable {
  /** The id that the other end gave for its session. A pooler makes one up. */
  readonly processID?: number;
  connect(): Promise<unknown>;
  end(): Promise<unknown>;
  on(event: 'error', listener: (error: Error) => void): unknown;
  on(event: 'notification', listener: (message: { payload?: string }) => void): unknown;
}

const CONNECT_DEADLINE = 5_000;

export function isDriverPool(pool: Queryable): pool is DriverPool {
  return 'Client' in pool && 'waitingCount' in pool;
}

/** Emits a client that has the pool's settings but takes none of its places. It errors if the connection breaks. */
export function connectBeside(pool: DriverPool): Observable<Client> {
  return new Observable<Client>((subscriber) => {
    const fail = (error: unknown): void => subscriber.error(error);
    const client = new pool.Client(pool.options);
    client.on('error', fail);
    client.connect().then(() => subscriber.next(client), fail);
    return () => void client.end().catch(fail);
  }).pipe(timeout({ first: CONNECT_DEADLINE }));
}

/** Gives each query a connection of its own, so that nothing in the pool holds it up. If there is none, it queues. */
export function beside(pool: Queryable): Queryable {
  if (!isDriverPool(pool)) return pool;
  const connection = connectBeside(pool).pipe(
    switchMap((client) => setUp(pool, client)),
    catchError(() => of(pool)),
  );
  return { query: (config) => firstValueFrom(connection.pipe(switchMap((route) => route.query(config)))) };
}

/** Like `pool`, but a query that would have to queue there goes beside it. */
export function withoutQueueing(pool: Queryable): Queryable {
  if (!isDriverPool(pool)) return pool;
  return { query: (config) => (isFull(pool) ? beside(pool) : pool).query(config) };
}

function isFull({ options, totalCount, idleCount, waitingCount, ending }: DriverPool): boolean {
  return !ending && waitingCount >= idleCount + options.max - totalCount;
}

/** Runs the hooks in which users set the pool's connections up, such as with a role. */
function setUp(pool: DriverPool, client: Client): Observable<Client> {
  return new Observable<Client>((subscriber) => {
    Promise.resolve(pool.options.onConnect?.(client))
      .then(() => {
        pool.emit('connect', client);
        subscriber.add(() => pool.emit('remove', client));
        subscriber.next(client);
      })
      .catch((error: unknown) => subscriber.error(error));
  });
}
