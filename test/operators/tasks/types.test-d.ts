import { NEVER, type Observable, type ObservedValueOf, of, retry } from 'rxjs';
import {
  backoff,
  createLimiter,
  ingest,
  type Page,
  processBatches,
  processTasks,
  type ProcessTasksConfig,
  type Message,
  type QueueEvent,
  type TaskEvent,
  type TaskStats,
  toResults,
  toTaskStats,
  withLimiter,
} from 'rxjs-juggle';
import { describe, expectTypeOf, it } from 'vitest';

interface Row {
  id: number;
}
declare const rows: Row[];
declare const save: (options: { signal: AbortSignal }) => Promise<string>;
declare const list: (token?: string) => Promise<{ rows: Row[]; next?: string }>;

describe('processTasks', () => {
  it('infers the task and the result from any kind of work', () => {
    const plain = NEVER.pipe(processTasks({ pull: () => rows, process: (row) => [row.id], maxConcurrent: 1 }));
    const promised = NEVER.pipe(
      processTasks({ pull: async () => rows, process: async (row) => row.id, maxConcurrent: 1 }),
    );
    const observed = NEVER.pipe(
      processTasks({ pull: () => of(rows), process: (row) => of(row.id), maxConcurrent: of(1) }),
    );
    const both = NEVER.pipe(
      processTasks({ pull: async () => of(rows), process: async (row) => of(row.id), maxConcurrent: 1 }),
    );
    expectTypeOf(plain).toEqualTypeOf<Observable<TaskEvent<Row, number[]>>>();
    expectTypeOf(promised).toEqualTypeOf<Observable<TaskEvent<Row, number>>>();
    expectTypeOf(observed).toEqualTypeOf<Observable<TaskEvent<Row, number>>>();
    expectTypeOf(both).toEqualTypeOf<Observable<TaskEvent<Row, number>>>();
  });

  it('infers the task when pull takes its context, and a spread context keeps its signal', () => {
    const events = NEVER.pipe(
      processTasks({
        pull: async (limit, { signal }) => (signal.aborted ? [] : rows.slice(0, limit)),
        process: (_row, context) => save({ ...context }),
        partitionBy: (row) => expectTypeOf(row).toEqualTypeOf<Row>(),
        release: (tasks) => expectTypeOf(tasks).toEqualTypeOf<readonly Row[]>(),
        maxConcurrent: 1,
      }),
    );
    expectTypeOf(events).toEqualTypeOf<Observable<TaskEvent<Row, string>>>();
  });

  it('types held once the context is annotated', () => {
    const events = NEVER.pipe(
      processTasks({
        pull: (_limit, { held }: { held: readonly Row[] }) =>
          rows.filter(({ id }) => !held.some((row) => row.id === id)),
        process: (row) => row.id,
        maxConcurrent: 1,
      }),
    );
    expectTypeOf(events).toEqualTypeOf<Observable<TaskEvent<Row, number>>>();
  });

  it('infers the task when pull reads held with no annotation', () => {
    const events = NEVER.pipe(
      processTasks({
        pull: (_limit, { held }) => rows.filter((row) => !held.includes(row)),
        process: (row) => row.id,
        maxConcurrent: 1,
      }),
    );
    expectTypeOf(events).toEqualTypeOf<Observable<TaskEvent<Row, number>>>();
  });

  it('takes a config that was typed apart', () => {
    const config: ProcessTasksConfig<Row, number> = {
      pull: (_limit, { held }) => rows.slice(held[0]?.id),
      process: async (row) => row.id,
      maxConcurrent: 1,
    };
    expectTypeOf(NEVER.pipe(processTasks(config))).toEqualTypeOf<Observable<TaskEvent<Row, number>>>();
  });

  it('refuses what cannot work', () => {
    // @ts-expect-error A pull gives an array.
    processTasks({ pull: async () => rows[0], process: () => 1, maxConcurrent: 1 });
    // @ts-expect-error A string is no trigger.
    processTasks({ pull: () => rows, process: () => 1, maxConcurrent: 1, close: 'SIGINT' });
    // @ts-expect-error There is no default limit.
    processTasks({ pull: () => rows, process: () => 1 });
  });
});

it('processBatches infers the item and the result', () => {
  const events = NEVER.pipe(
    processBatches({
      nextBatch: async ({ signal }) => (signal.aborted ? [] : rows),
      processBatch: async (batch) => batch[0]?.id,
    }),
  );
  expectTypeOf(events).toEqualTypeOf<Observable<TaskEvent<readonly Row[], number | undefined>>>();
});

describe('ingest', () => {
  it('infers a sequence number from a value', () => {
    const events = NEVER.pipe(
      ingest({
        from: 0,
        fetchAfter: async (after) => ({ items: rows.slice(after), cursor: rows.at(-1)?.id }),
        processBatch: (_items, context) => save(context),
        checkpoint: (cursor) => expectTypeOf(cursor).toEqualTypeOf<number>(),
      }),
    );
    expectTypeOf(events).toEqualTypeOf<Observable<TaskEvent<Page<Row, number>, string | undefined>>>();
  });

  it('infers the cursor from a function that loads it', () => {
    const events = NEVER.pipe(
      ingest({
        from: async ({ signal }) => new Date(await save({ signal })),
        fetchAfter: (after) => of({ items: rows, cursor: new Date(after.getTime() + 1) }),
        processBatch: (items) => items.length,
      }),
    );
    expectTypeOf(events).toEqualTypeOf<Observable<TaskEvent<Page<Row, Date>, number | undefined>>>();
  });

  it('takes a token that is undefined at first, and never checkpoints that', () => {
    const events = NEVER.pipe(
      ingest({
        from: undefined,
        fetchAfter: (token: string | undefined) =>
          list(token).then(({ rows, next }) => ({ items: rows, cursor: next, done: !next })),
        processBatch: (items) => items.length,
        checkpoint: (token) => expectTypeOf(token).toEqualTypeOf<string>(),
      }),
    );
    type Task = Extract<ObservedValueOf<typeof events>, { task: unknown }>['task'];
    expectTypeOf<Task>().toEqualTypeOf<Page<Row, string | undefined>>();
  });
});

it('toTaskStats takes the events of a processor, and of what is built on one', () => {
  const events = NEVER as Observable<TaskEvent<Row, number> | { type: 'ackFailed'; at: number; error: unknown }>;
  expectTypeOf(events.pipe(toTaskStats())).toEqualTypeOf<Observable<TaskStats>>();
  // @ts-expect-error A row is no event.
  of(rows).pipe(toTaskStats());
});

it('toResults gives the type of the results, also of an async generator and of a queue', () => {
  const process = async function* ({ id }: Row) {
    yield id;
  };
  const events = NEVER.pipe(processTasks({ pull: () => rows, process, maxConcurrent: 1 }));
  expectTypeOf(events.pipe(toResults())).toEqualTypeOf<Observable<number>>();
  expectTypeOf((NEVER as Observable<QueueEvent<Message, string>>).pipe(toResults())).toEqualTypeOf<
    Observable<string>
  >();
});

it('withLimiter and backoff keep the type of a stream', () => {
  const limited = of(rows).pipe(withLimiter(createLimiter({ maxConcurrent: 1 })), retry({ delay: backoff() }));
  expectTypeOf(limited).toEqualTypeOf<Observable<Row[]>>();
});
