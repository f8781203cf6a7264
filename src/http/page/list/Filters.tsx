import type { VNode } from 'preact';
import type { CountsBody } from '../../views/bodies.js';
import { useLive } from '../data/useLive.js';
import { cappedCount, label } from '../parts/format.js';
import { linkTo, queryOf, replaceRoute, type Route } from '../route.js';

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
  /** The saga that the box means. */
  saga: string;
  names: readonly string[];
}

export function Filters({ filters, saga, names }: Props): VNode {
  // The server does not count by partition, and the counts of all would mislead beside the rows of one.
  const path = !filters.partition && `counts${queryOf({ saga })}`;
  const { data, previous } = useLive<CountsBody>(path, { period: 2_000 });
  const counts: Partial<Record<string, number>> = (path && (data ?? previous)) || {};

  return (
    <div class="filters">
      <div class="narrowing">
        {filters.partition && (
          <a class="button chip" href={linkTo({ ...filters, partition: undefined })} title="Show all partitions">
            Partition <bdi>{filters.partition}</bdi>
          </a>
        )}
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
      </div>
      <nav class="tabs" aria-label="Status">
        {['', ...TABS].map((status) => (
          <a
            href={linkTo({ ...filters, status })}
            aria-current={status === (filters.status ?? '') ? 'true' : undefined}
          >
            {label(status || 'all')}
            <Count status={status} count={counts[status]} />
          </a>
        ))}
      </nav>
    </div>
  );
}

function Count({ status, count }: { status: string; count: number | undefined }): VNode | null {
  if (count === undefined) return null;
  return (
    <>
      {' '}
      <span class="count" data-status={status === 'stuck' && count > 0 ? status : undefined}>
        {cappedCount(count)}
      </span>
    </>
  );
}
