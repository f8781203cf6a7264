import { useRef } from 'preact/hooks';
import type { EventBody, HistoryBody } from '../../views/bodies.js';
import { queryOf } from '../route.js';
import { type Answer, get, pathOf } from './api.js';
import { type Live, useLive } from './useLive.js';

/** An execution's first `count` events, with a cursor if others follow. */
export function useHistory(id: string | false, count: number): Live<HistoryBody> {
  // A history only grows at its end, so a full page is read once.
  const full = useRef<{ events: readonly EventBody[]; cursor?: string }>({ events: [] });
  const path = id && `${pathOf(id)}/history`;

  async function load(signal: AbortSignal): Promise<Answer<HistoryBody>> {
    const { events, cursor } = full.current;
    if (events.length >= count) return { data: full.current };
    const query = queryOf({ limit: count - events.length, cursor });
    const { data, problem } = await get<HistoryBody>(`${path}${query}`, signal);
    if (problem) return { problem };
    const known = { events: [...events, ...data.events], cursor: data.cursor };
    if (data.cursor) full.current = known;
    return { data: known };
  }

  const live = useLive(path && `${path} ${count}`, { load });
  return path ? { ...live, data: live.data ?? live.previous } : live;
}
