import { useState } from 'preact/hooks';
import type { SagasBody } from '../../views/bodies.js';
import { type Live, useLive } from '../data/useLive.js';

/** The sagas that the server has, and those that rows have shown: an execution may outlive its saga. */
export function useSagaNames(): { live: Live<SagasBody>; names: string[]; add: (names: string[]) => void } {
  const live = useLive<SagasBody>('sagas', { period: 5_000 });
  const [seen, setSeen] = useState<readonly string[]>([]);
  return {
    live,
    names: [...new Set([...(live.data?.sagas ?? []), ...seen])].sort(),
    add(names) {
      const fresh = names.filter((name) => !seen.includes(name));
      if (fresh.length > 0) setSeen([...seen, ...new Set(fresh)]);
    },
  };
}

/** The saga that someone means who types `text`, whatever its case and the spaces around it. */
export function sagaMeantBy(text = '', names: readonly string[]): string {
  const trimmed = text.trim();
  const exact = [text, trimmed].find((name) => names.includes(name));
  return exact ?? names.find((name) => name.toLowerCase() === trimmed.toLowerCase()) ?? trimmed;
}
