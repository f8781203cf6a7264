import type { VNode } from 'preact';
import { hasEnded } from '../../../../operators/saga/events/Execution.js';
import type { ScheduleBody, SchedulesBody } from '../../views/bodies.js';
import { useLive } from '../data/useLive.js';
import { Badge, Time } from '../parts/figures.js';
import { distance, isOverdue, plural, zoneOf } from '../parts/format.js';
import { Freshness, WithoutData } from '../parts/Freshness.js';
import { Heading, Placeholder } from '../parts/messages.js';
import { Pager } from '../parts/Pager.js';
import { linkTo, queryOf } from '../route.js';
import { Table } from './Table.js';

export function SchedulesScreen({ cursor }: { cursor: string | undefined }): VNode {
  const live = useLive<SchedulesBody>(`schedules${queryOf({ cursor })}`, { period: 2_000 });
  const page = live.data ?? live.previous;
  const next = live.data?.cursor;
  const section = 'schedules';

  return (
    <>
      <Freshness of={live} />
      <Heading title="Schedules" />
      {!page ? (
        <WithoutData problem={live.problem} />
      ) : page.schedules.length === 0 ? (
        <Placeholder title="No schedules">
          Make one with <code>engine.schedule</code>, and it appears here.
        </Placeholder>
      ) : (
        <Table rows={page.schedules.map(cellsOf)} isLoading={!live.data} />
      )}
      {(cursor || page?.cursor) && (
        <Pager links={{ First: !!cursor && { section }, Next: !!next && { section, cursor: next } }} />
      )}
    </>
  );
}

function cellsOf(schedule: ScheduleBody): Record<string, VNode> {
  const { name, saga, partition, cron, timezone, overlap, wakeAt, lastExecutionId: id, lastStatus } = schedule;
  return {
    Schedule: (
      <>
        <strong>{name}</strong>
        <small>
          <a href={linkTo({ saga })}>{saga}</a> <bdi>{partition}</bdi>
        </small>
      </>
    ),
    Pattern: (
      <>
        <code>{cron}</code>
        <small>
          {timezone}, {overlap === 'skip' ? 'one at a time' : 'may overlap'}
        </small>
      </>
    ),
    'Next tick': (
      <>
        <Time at={wakeAt} /> {zoneOf(wakeAt)}
        <small>
          {distance(wakeAt)}
          {isOverdue(wakeAt) && ': it needs a worker that has this saga'}
        </small>
        <Skipping {...schedule} />
      </>
    ),
    'Last execution': id ? (
      <>
        <a href={linkTo({ id })}>
          <code>{id}</code>
        </a>{' '}
        {lastStatus && <Badge of={{ status: lastStatus, cancelRequested: false }} />}
      </>
    ) : (
      <>None</>
    ),
  };
}

/** A schedule that runs one at a time submits nothing until its last execution has finished. */
function Skipping({ overlap, lastStatus, skipped }: ScheduleBody): VNode | null {
  const isStuck = lastStatus === 'stuck';
  const isUnfinished = isStuck || (lastStatus !== undefined && !hasEnded(lastStatus));
  if (overlap !== 'skip' || !isUnfinished || (!isStuck && !skipped)) return null;
  return (
    <small class="caution">
      Its ticks are skipped while its last execution is {isStuck ? 'stuck' : 'unfinished'}
      {skipped && `: ${plural(skipped.count, 'tick')} so far`}.
    </small>
  );
}
