import { defer, map, merge, mergeMap, type Observable, scan, Subject, tap } from 'rxjs';
import { backoff, defineSaga, type ExecutionStatus, type Work } from 'rxjs-juggle';
import { createEngine } from 'rxjs-juggle/engine';
import { indexedDbStore } from 'rxjs-juggle/indexeddb';

/** Each call is safe to repeat. */
export interface UploadServer {
  putPart(id: string, index: number, part: Blob, signal: AbortSignal): Work<string>;
  join(id: string, name: string, etags: string[]): Work<unknown>;
  abandon(id: string): Work<unknown>;
}

/** A `File` dies with its page, so each is copied to the origin's private file system. */
const copies = {
  async save(id: string, file: File) {
    const copy = await (await navigator.storage.getDirectory()).getFileHandle(id, { create: true });
    await file.stream().pipeTo(await copy.createWritable());
  },
  async open(id: string) {
    return (await (await navigator.storage.getDirectory()).getFileHandle(id)).getFile();
  },
  async remove(id: string) {
    await (await navigator.storage.getDirectory()).removeEntry(id).catch(() => {});
  },
};

function defineUpload(server: UploadServer, partSize: number) {
  const retry = { count: 20, delay: backoff() };
  const part = defineSaga('part')
    .input<{ id: string; index: number }>()
    .step('etag', {
      execute: async ({ input: { id, index }, signal }) => {
        const file = await copies.open(id);
        return server.putPart(id, index, file.slice(index * partSize, (index + 1) * partSize), signal);
      },
      interruptible: true,
      retry,
    });

  return defineSaga('upload')
    .input<{ name: string; size: number }>()
    .step('begin', { execute: () => {}, compensate: ({ executionId }) => server.abandon(executionId) })
    .each('parts', {
      saga: part,
      items: ({ executionId: id, input }) =>
        Array.from({ length: Math.ceil(input.size / partSize) }, (_, index) => ({ id, index })),
      maxConcurrent: 3,
      weight: 100,
    })
    .step('join', {
      execute: ({ executionId, input, outputs }) =>
        server.join(
          executionId,
          input.name,
          outputs.parts.map(({ etag }) => etag),
        ),
      retry,
    });
}

export interface Upload {
  readonly id: string;
  readonly name: string;
  readonly status: ExecutionStatus;
  readonly percent: number;
}

/** Uploads that go on after a reload, or in another tab. */
export function resumableUploads(server: UploadServer, partSize = 8 * 2 ** 20) {
  const engine = createEngine({
    sagas: [defineUpload(server, partSize)],
    store: indexedDbStore({ name: 'uploads' }),
  });
  const uploads = engine.saga('upload');
  const started = new Subject<string>();

  const earlier = defer(() => engine.list()).pipe(mergeMap(({ executions }) => executions.map(({ id }) => id)));
  const list: Observable<Upload[]> = merge(earlier, started).pipe(
    mergeMap((id) => uploads.watch(id)),
    // A stuck upload may be resumed, so it keeps its file.
    tap(({ id, status, finishedAt }) => {
      if (finishedAt !== undefined && status !== 'stuck') void copies.remove(id);
    }),
    scan((all, { id, input, status, percent }) => all.set(id, { id, name: input.name, status, percent }), new Map()),
    map((all) => [...all.values()]),
  );

  return {
    list,
    work: engine.work({ maxConcurrent: 2 }),
    cancel: engine.cancel,
    async resume(id: string) {
      await engine.resume(id);
      started.next(id);
    },
    async add(file: File) {
      const id = crypto.randomUUID();
      await copies.save(id, file);
      await engine.submit('upload', { name: file.name, size: file.size }, { id });
      started.next(id);
    },
  };
}
