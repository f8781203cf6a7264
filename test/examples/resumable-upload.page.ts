// Runs in the browser.
import { resumableUploads, type Upload } from '../../docs/examples/resumable-upload.js';

async function call(method: string, path: string, init?: RequestInit) {
  const response = await fetch(path, { method, ...init });
  if (!response.ok) throw new Error(`${method} ${path} got ${response.status}`);
  return response.text();
}

export const uploads = resumableUploads(
  {
    putPart: (id, index, body, signal) => call('PUT', `/${id}/${index}`, { body, signal }),
    join: async (id, name, etags) => void (await call('POST', `/${id}/${name}`, { body: etags.join() })),
    abandon: async (id) => void (await call('DELETE', `/${id}`)),
  },
  1_000,
);

export let shown: Upload[] = [];
uploads.list.subscribe((list) => (shown = list));
uploads.work.subscribe();

export async function countCopies() {
  return (await Array.fromAsync((await navigator.storage.getDirectory()).keys())).length;
}
