import { checkOpen, otherValueError, parseSignal } from '../../../operators/saga/decisions/signals.js';
import { ConflictError } from '../../../operators/saga/events/ConflictError.js';
import type { EngineContext } from '../context/EngineContext.js';
import { anId, checkArgument } from '../contract/arguments.js';
import { NotFoundError } from '../contract/NotFoundError.js';
import { isSameValue } from '../encoding/isSameValue.js';
import { encodeValue } from '../encoding/valueEncoding.js';
import { decodeSignal, encodeSignal } from '../log/records.js';
import { replay } from '../log/replay.js';
import { requirePart } from '../store/storeParts.js';
import { load } from './read.js';

/**
 * The engine's `signal`. It judges by the log as it reads it, and the store takes the signal only if no deadline has
 * been missed since.
 *
 * @param saga If given, the executions of other sagas are unknown.
 */
export async function signal(
  context: EngineContext,
  id: string,
  path: string,
  given: unknown,
  saga?: string,
): Promise<void> {
  const { catalog, callForUser, announce, scheduler } = context;
  checkArgument('id', id, anId);
  const store = requirePart(context.store, 'signals', 'signals');
  let stored = await load(context, id);
  if (saga !== undefined && stored.saga !== saga) throw new NotFoundError(id);
  const parsed = await parseSignal(catalog.find(stored.saga, stored.version), path, given);
  const value = encodeValue(parsed.value, `The signal for "${path}"`);

  for (; ; stored = await load(context, id)) {
    const first = stored.signals?.find((known) => known.path === path);
    if (first && isSameValue(decodeSignal(first.value), value)) return;
    if (first) throw otherValueError(path);

    const log = replay(stored);
    if (log instanceof Error) throw new ConflictError(log.message);
    checkOpen(log.state, path, stored.cancelRequested, scheduler.now());
    const write = { path, value: encodeSignal(value, scheduler.now()), seenSeq: stored.seq };
    if ((await callForUser(() => store.signal(id, write))) === 'ok') break;
  }
  announce({ type: 'signalled', id });
  announce({ type: 'claimable' });
}
