import type { Store, StoreChange } from '../../engine/store/Store.js';
import { cancel, expire, moveTo, pause, signal, type StoreRules, submit } from './calls.js';
import { scheduleContent } from './fixtures.js';

/** Hints may be dropped, and a store may need a while to connect, so a write gets this many tries to be heard. */
const TRIES = 200;

/** Passes if the store offers no `changes`. */
async function expectHint(
  store: Store,
  type: StoreChange['type'],
  cause: (id: string) => Promise<unknown>,
): Promise<void> {
  if (!store.changes) return;
  const ids = new Set<string>();
  const seen = { hint: false, end: false };
  const end = (): void => void (seen.end = true);
  const subscription = store.changes.subscribe({
    next: (change) => void (seen.hint ||= change.type === type && (change.type === 'claimable' || ids.has(change.id))),
    error: end,
    complete: end,
  });
  try {
    while (!seen.hint && !seen.end && ids.size < TRIES) {
      const id = `e${ids.size}`;
      ids.add(id);
      await submit(store, [id]);
      await cause(id);
      await expire();
    }
  } finally {
    subscription.unsubscribe();
  }
  if (seen.end) throw new Error('changes should never error or complete');
  if (!seen.hint) throw new Error(`no ${type} hint came in ${TRIES} tries`);
}

export const changeRules: StoreRules = {
  'changes hints at a create': (store) => expectHint(store, 'claimable', async () => {}),
  'changes hints at a cancel': (store) => expectHint(store, 'sent', (id) => cancel(store, id)),
  'changes hints at a signal': (store) => expectHint(store, 'sent', (id) => signal(store, id, 'approval')),
  'changes hints at a pause': (store) => expectHint(store, 'paused', (id) => pause(store, true, id)),

  'changes hints at an append to what is watched': (store) =>
    expectHint(store, 'appended', async (id) => {
      await store.read([{ id, watch: true }]);
      await moveTo(store, id, 'running');
    }),

  'changes hints at a schedule': (store) =>
    expectHint(store, 'scheduled', (name) =>
      store.writeSchedules([{ name, revision: undefined, content: scheduleContent(), hint: true }]),
    ),

  'changes hints at an ending': (store) =>
    expectHint(store, 'ended', async (id) => {
      await store.configure({ type: 'subscribe', name: id, saga: undefined });
      await moveTo(store, id, 'completed');
    }),
};
