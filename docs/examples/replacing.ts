import {
  bufferTime,
  catchError,
  concatMap,
  defer,
  EMPTY,
  expand,
  filter,
  groupBy,
  map,
  mergeMap,
  type Observable,
  of,
  retry,
} from 'rxjs';
import { backoff, batchMap, juggleFrom, juggleMap } from 'rxjs-juggle';

export interface Edit {
  documentId: string;
  text: string;
}

type Save = (edit: Edit, signal?: AbortSignal) => Promise<string>;

export function saveEdits(edits$: Observable<Edit>, save: Save, online$: Observable<boolean>) {
  const before$ = edits$.pipe(mergeMap((edit) => save(edit), 4));

  const after$ = edits$.pipe(
    juggleMap((edit, _, { signal }) => save(edit, signal), {
      maxConcurrent: online$.pipe(map((online) => (online ? 4 : 0))),
      ordered: true,
      timeout: 5_000,
      retry: { count: 3, delay: backoff() },
    }),
  );
  return { before$, after$ };
}

export function saveEachDocumentInOrder(edits$: Observable<Edit>, save: Save) {
  const before$ = edits$.pipe(
    groupBy((edit) => edit.documentId),
    mergeMap((document$) => document$.pipe(concatMap((edit) => save(edit)))),
  );

  const after$ = edits$.pipe(
    juggleMap((edit) => save(edit), { partitionBy: (edit) => edit.documentId, maxConcurrent: 4 }),
  );
  return { before$, after$ };
}

export function saveInBatches(edits$: Observable<Edit>, saveAll: (edits: Edit[]) => Promise<string>) {
  const before$ = edits$.pipe(
    bufferTime(50, null, 100),
    filter((batch) => batch.length > 0),
    concatMap((batch) => saveAll(batch)),
  );

  const after$ = edits$.pipe(batchMap((batch) => saveAll(batch), { maxSize: 100, maxWait: 50 }));
  return { before$, after$ };
}

export function saveAllPages(fetchPage: (cursor?: string) => Promise<{ edits: Edit[]; next?: string }>, save: Save) {
  const before$ = defer(() => fetchPage()).pipe(
    expand(({ next }) => (next ? fetchPage(next) : EMPTY)),
    mergeMap(({ edits }) => edits),
    mergeMap((edit) => save(edit), 4),
  );

  async function* allEdits(cursor?: string) {
    do {
      const page = await fetchPage(cursor);
      yield* page.edits;
      cursor = page.next;
    } while (cursor);
  }
  const after$ = defer(() => juggleFrom(allEdits(), (edit) => save(edit), { maxConcurrent: 4 }));
  return { before$, after$ };
}

export function saveWhatCanBe(edits$: Observable<Edit>, save: Save) {
  const saveOrReport = (edit: Edit) =>
    defer(() => save(edit)).pipe(
      retry({ count: 3, delay: backoff() }),
      catchError((error: unknown) => of({ edit, error })),
    );
  return edits$.pipe(juggleMap(saveOrReport, 4));
}
