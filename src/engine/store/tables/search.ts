import type { ExecutionStatus } from '../../../../operators/saga/events/Execution.js';
import type { Filter, Page } from '../Store.js';
import { isFinished, STATUSES } from '../storeRules.js';
import type { Entry } from './Entry.js';
import type { IndexName, Tables } from './schema.js';
import { inTurn, type KeyPart, type Operation, type Scan } from './Table.js';

/** Finds executions by a filter. It is apart from the tables, since SQL does it far better than a scan. */
export interface Search {
  /** The entries of a page, in any order. */
  page(filter: Filter, page: Page): Operation<Entry[]>;
  count(filter: Filter, status: ExecutionStatus, cap: number): Operation<number>;
  /** Any `limit` of the matches of a filter that has `finishedBefore`. */
  finished(filter: Filter, limit: number): Operation<Entry[]>;
}

/** Each status and `waitingForSignal` that a match can have. An index that begins with these is in order within each. */
export function statesOf({ status = STATUSES, waitingForSignal }: Filter): [ExecutionStatus, boolean][] {
  const waits = waitingForSignal === undefined ? [false, true] : [waitingForSignal];
  return status.flatMap((one) => waits.map((wait): [ExecutionStatus, boolean] => [one, wait]));
}

/** A search that reads through the executions to filter by anything but their state. */
export function searchByScanning({ executions }: Tables): Search {
  function* find(index: IndexName<'executions'>, scan: Scan, filter: Filter, wanted: number): Operation<Entry[]> {
    for (let limit = wanted; ; limit *= 4) {
      const seen = yield* executions.scan(index, { ...scan, limit });
      const found = seen.filter((entry) => matches(entry, filter));
      if (found.length >= wanted || seen.length < limit) return found.slice(0, wanted);
    }
  }

  function* page(filter: Filter, { before, after, limit }: Page): Operation<Entry[]> {
    const backwards = after === undefined;
    const hasState = (filter.status ?? filter.waitingForSignal) !== undefined;
    const prefixes: KeyPart[][] = hasState ? statesOf(filter) : [[]];
    const found = yield* inTurn(prefixes, (prefix) =>
      find(
        hasState ? 'byStatus' : 'byPosition',
        { prefix, above: after, below: before, backwards },
        filter,
        Math.floor(limit),
      ),
    );
    return found
      .flat()
      .sort((a, b) => (backwards ? b.position - a.position : a.position - b.position))
      .slice(0, limit);
  }

  return {
    page,
    *count(filter, status, cap) {
      return (yield* page({ ...filter, status: [status] }, { after: 0, limit: cap })).length;
    },
    finished(filter, limit) {
      const { saga, finishedBefore: below } = filter;
      const index = saga === undefined ? 'finished' : 'finishedBySaga';
      return find(index, { prefix: saga === undefined ? [] : [saga], below }, filter, Math.floor(limit));
    },
  };
}

function matches(entry: Entry, filter: Filter): boolean {
  const { idPrefix = '', status, labels = {}, createdAfter = -Infinity, createdBefore = Infinity } = filter;
  const { finishedBefore } = filter;
  return (
    EQUAL.every((column) => filter[column] === undefined || filter[column] === entry[column]) &&
    entry.id.startsWith(idPrefix) &&
    (status?.includes(entry.status) ?? true) &&
    Object.entries(labels).every(([name, value]) => entry.labels?.[name] === value) &&
    entry.createdAt > createdAfter &&
    entry.createdAt < createdBefore &&
    (finishedBefore === undefined || (isFinished(entry.status) && Number(entry.finishedAt) < finishedBefore))
  );
}

/** The filters that ask for a column of the same name to be equal. */
export const EQUAL = ['saga', 'version', 'owner', 'partition', 'waitingForSignal'] as const;
