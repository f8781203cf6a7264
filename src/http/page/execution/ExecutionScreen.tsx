import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { anId } from '../../../engine/contract/arguments.js';
import type { EventBody, ExecutionBody } from '../../views/bodies.js';
import { pathOf, type Problem } from '../data/api.js';
import { useHistory } from '../data/useHistory.js';
import { useLive } from '../data/useLive.js';
import { withLabels } from '../list/filter.js';
import { Badge, elapsedText, Progress, Time } from '../parts/figures.js';
import { Freshness, WithoutData } from '../parts/Freshness.js';
import { Heading } from '../parts/messages.js';
import { linkTo } from '../route.js';
import { attemptsIn } from './attempts.js';
import { Blocked } from './Blocked.js';
import { History } from './History.js';
import { Timeline } from './Timeline.js';
import { useActions } from './useActions.js';
import { Verdict } from './Verdict.js';

const FIRST_EVENTS = 1_000;
const MORE_EVENTS = 10_000;
const NO_EVENTS: readonly EventBody[] = [];
const BAD_ID: Problem = { status: 400, detail: `An id is ${anId.expected}` };

export function ExecutionScreen({ id, listLink }: { id: string; listLink: string }): VNode {
  // In a URL, the ids `.` and `..` would lead to other routes.
  const isValid = anId.accepts(id);
  const live = useLive<ExecutionBody>(isValid && pathOf(id));
  const { data: execution, problem = isValid ? undefined : BAD_ID } = live;

  const [eventCount, setEventCount] = useState(FIRST_EVENTS);
  const history = useHistory(execution !== undefined && id, eventCount);
  const events = history.data?.events ?? NO_EVENTS;
  const attempts = useMemo(() => attemptsIn(events), [events]);
  const actions = useActions(execution && { ...execution, signalled: attempts.signalled }, (data) => {
    live.refresh(data);
    history.refresh();
  });

  return (
    <>
      <Freshness of={{ ...live, problem }} beside={{ attempts: history }} />
      <a class="back" href={listLink}>
        Back to the list
      </a>
      <div class="title">
        <Heading title={id}>
          <bdi>{execution?.saga ?? 'Execution'}</bdi> <code>{id}</code>
        </Heading>
        <span role="status">{execution && <Badge of={execution} />}</span>
        {actions.view}
      </div>
      {execution ? (
        <>
          <Blocked execution={execution} />
          <Verdict execution={execution} attempts={attempts} signalling={actions.signalling} />
          <Facts of={execution} />
          <Timeline execution={execution} events={events} attempts={attempts} />
          <div class="values">
            <Value name="Input" value={execution.input} />
            <Value name="Outputs" value={execution.outputs} />
          </div>
          <History history={history} attempts={attempts} onMore={() => setEventCount(events.length + MORE_EVENTS)} />
        </>
      ) : (
        <WithoutData problem={problem} />
      )}
    </>
  );
}

function Facts({ of: execution }: { of: ExecutionBody }): VNode {
  const { createdAt, finishedAt, version, owner, partition, labels = {}, priority } = execution;
  const labelLinks = Object.entries(labels).map(([name, value]) => [
    <a href={linkTo(withLabels({}, { [name]: value }))}>{`${name}=${value}`}</a>,
    ' ',
  ]);
  const facts: Record<string, ComponentChildren> = {
    Progress: <Progress of={execution} />,
    Elapsed: elapsedText(execution),
    Submitted: <Time at={createdAt} />,
    Ended: finishedAt && <Time at={finishedAt} />,
    Partition: partition && <a href={linkTo({ partition })}>{partition}</a>,
    Labels: labelLinks.length > 0 ? labelLinks : undefined,
    Owner: owner,
    Priority: priority,
    Version: version,
  };
  return (
    <dl class="facts card">
      {Object.entries(facts).map(
        ([name, value]) =>
          value !== undefined && (
            <div>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A value may be megabytes long, so it becomes text only while it is open. */
function Value({ name, value }: { name: string; value: unknown }): VNode | null {
  const [isOpen, setOpen] = useState(false);
  if (value === undefined) return null;
  return (
    <details class="card" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{name}</summary>
      {isOpen && <pre tabIndex={0}>{JSON.stringify(value, undefined, 2)}</pre>}
    </details>
  );
}
