import type { VNode } from 'preact';
import type { CountsBody } from '../../views/bodies.js';
import type { Live } from '../data/useLive.js';
import { cappedCount, label } from '../parts/format.js';
import { isOld } from '../parts/Freshness.js';
import { linkTo, replaceRoute, type Route } from '../route.js';
import { Chips, MoreFilters } from './Narrowing.js';

const TABS = [
  'pending',
  'running',
  'waitingForSignal',
  'compensating',
  'stuck',
  'completed',
  'failed',
  'cancelled',
  'discarded',
];

interface Props {
  filters: Route;
  counts: Live<CountsBody>;
  names: readonly string[];
}

export function Filters({ filters, counts, names }: Props): VNode {
  const byTab: Partial<Record<string, number>> = counts.data ?? counts.previous ?? {};

  return (
    <div class="filters">
      <div class="narrowing">
        <input
          type="search"
          list="sagas"
          placeholder="Any saga"
          aria-label="Saga"
          value={filters.saga ?? ''}
          onInput={({ currentTarget }) => replaceRoute({ ...filters, saga: currentTarget.value })}
        />
        <datalist id="sagas">
          {names.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <Chips filters={filters} />
      </div>
      <MoreFilters filters={filters} />
      <nav class="tabs" aria-label="Status">
        {['', ...TABS].map((status) => (
          <a
            href={linkTo({ ...filters, status })}
            aria-current={status === (filters.status ?? '') ? 'true' : undefined}
          >
            {label(status || 'all')}
            <Count status={status} count={byTab[status]} isOld={isOld(counts)} />
          </a>
        ))}
      </nav>
    </div>
  );
}

function Count({ status, count, isOld }: { status: string; count: number | undefined; isOld: boolean }): VNode | null {
  if (count === undefined) return null;
  return (
    <>
      {' '}
      <span class="count" data-status={status === 'stuck' && count > 0 ? status : undefined}>
        {isOld ? <s title="This count is old">{cappedCount(count)}</s> : cappedCount(count)}
      </span>
    </>
  );
}
