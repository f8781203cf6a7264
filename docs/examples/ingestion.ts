import { NEVER, of } from 'rxjs';
import { ingest, processBatches } from 'rxjs-juggle';

export interface Change {
  seq: number;
}

export interface Warehouse {
  load: (changes: readonly Change[]) => Promise<void>;
  readPosition: () => Promise<number>;
  advancePosition: (seq: number) => Promise<void>;
}

export interface ChangeBuffer {
  take: (count: number) => Promise<Change[]>;
  putBack: (changes: Change[]) => Promise<void>;
}

export function loadInBatches(buffer: ChangeBuffer, warehouse: Warehouse) {
  return NEVER.pipe(
    processBatches({
      nextBatch: () => buffer.take(500),
      processBatch: (changes) => warehouse.load(changes),
      release: (batches) => buffer.putBack(batches.flat()),
      period: 10_000,
    }),
  );
}

export function followLog(log: { after: (seq: number, count: number) => Promise<Change[]> }, warehouse: Warehouse) {
  return NEVER.pipe(
    ingest({
      from: () => warehouse.readPosition(),
      fetchAfter: async (seq) => {
        const items = await log.after(seq, 500);
        return { items, cursor: items.at(-1)?.seq };
      },
      processBatch: (changes) => warehouse.load(changes),
      checkpoint: (seq) => warehouse.advancePosition(seq),
      period: 1_000,
    }),
  );
}

export function importAll(
  api: { list: (token?: string) => Promise<{ changes: Change[]; nextToken?: string }> },
  warehouse: Warehouse,
) {
  return of('once').pipe(
    ingest({
      from: undefined,
      fetchAfter: async (token: string | undefined) => {
        const { changes, nextToken } = await api.list(token);
        return { items: changes, cursor: nextToken, done: !nextToken };
      },
      processBatch: (changes) => warehouse.load(changes),
    }),
  );
}
