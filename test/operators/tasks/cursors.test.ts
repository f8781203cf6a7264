import { lastValueFrom, of } from 'rxjs';
import { ingest } from 'rxjs-juggle';
import { expect, it } from 'vitest';

/** Reads a feed whose first page is empty, and whose second has the only item. */
async function drain(wrap, unwrap) {
  const done = [];
  const fetchAfter = (cursor) => ({
    items: unwrap(cursor) === 1 ? ['a'] : [],
    cursor: wrap(Math.min(unwrap(cursor) + 1, 2)),
  });
  await lastValueFrom(
    of(0).pipe(ingest({ from: wrap(0), fetchAfter, processBatch: (items) => done.push(...items), pullRetry: 0 })),
  );
  return done;
}

it.each([
  ['a Map', (at) => new Map([['shard', at]]), (cursor) => cursor.get('shard')],
  ['a Set in an object', (at) => ({ seen: new Set([at]), none: {} }), ({ seen }) => [...seen][0]],
])('goes past an empty page, and rests at the end, with a cursor that is %s', async (_, wrap, unwrap) => {
  expect(await drain(wrap, unwrap)).toEqual(['a']);
});

it('fails on a cursor that it cannot compare', async () => {
  class Offset {
    #at;
    constructor(at) {
      this.#at = at;
    }
    get at() {
      return this.#at;
    }
  }
  await expect(
    drain(
      (at) => new Offset(at),
      ({ at }) => at,
    ),
  ).rejects.toThrow('an instance of Offset has none. Give it a toJSON');
});
