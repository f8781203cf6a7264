import type { VNode } from 'preact';
import type { LimitBody } from '../../views/bodies.js';
import { useLive } from '../data/useLive.js';
import { Bar } from '../parts/figures.js';
import { cappedCount, number } from '../parts/format.js';
import { Freshness, WithoutData } from '../parts/Freshness.js';
import { Heading, Placeholder } from '../parts/messages.js';
import { linkTo } from '../route.js';
import { Table } from './Table.js';

export function LimitsScreen(): VNode {
  const live = useLive<{ limits: LimitBody[] }>('limits', { period: 2_000 });
  return (
    <>
      <Freshness of={live} />
      <Heading title="Limits" />
      {!live.data ? (
        <WithoutData problem={live.problem} />
      ) : live.data.limits.length === 0 ? (
        <Placeholder title="No limits">
          Set one with <code>engine.setLimit</code>, and it appears here.
        </Placeholder>
      ) : (
        <Table rows={live.data.limits.map(cellsOf)} />
      )}
    </>
  );
}

function cellsOf(limit: LimitBody): Record<string, VNode> {
  const { saga, maxActivePerOwner, pending } = limit;
  return {
    Saga: <a href={linkTo({ saga })}>{saga}</a>,
    'Under way': <Use {...limit} />,
    'For each owner': <>{maxActivePerOwner === undefined ? 'No limit' : `At most ${number(maxActivePerOwner)}`}</>,
    'Not started': <a href={linkTo({ saga, status: 'pending' })}>{cappedCount(pending)} pending</a>,
  };
}

function Use({ active, maxActive, paused }: LimitBody): VNode {
  if (paused) return <>Paused, with {cappedCount(active)} unfinished</>;
  if (maxActive === undefined) return <>{cappedCount(active)}</>;
  if (maxActive === 0) return <>None may start, with {cappedCount(active)} to finish</>;
  const text = `${cappedCount(active)} of ${number(maxActive)}`;
  return (
    <Bar name="Use" status={active < maxActive ? 'running' : 'stuck'} value={active} max={maxActive} text={text} />
  );
}
