import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { SummaryBody } from '../../views/bodies.js';
import { pathOf } from '../data/api.js';
import { useLive } from '../data/useLive.js';
import { Badge, elapsedText, Progress, Time } from '../parts/figures.js';
import { whyStill } from '../parts/whyStill.js';
import { linkTo } from '../route.js';

const COLUMNS = ['Execution', 'Status', 'Progress', 'Elapsed', 'Submitted'];

interface Props {
  executions: readonly SummaryBody[];
  /** These are still the rows of the view before. */
  isLoading: boolean;
  onOpen: (link: HTMLAnchorElement) => void;
}

export function Rows({ executions, isLoading, onOpen }: Props): VNode {
  // Under the pointer or the keyboard, rows change, but none comes, goes or moves, so that the one aimed at is opened.
  const [isPointedAt, setPointedAt] = useState(false);
  const [hasFocus, setFocus] = useState(false);
  const isHeld = isPointedAt || hasFocus;
  const shown = useRef(executions);
  const latest = (row: SummaryBody): SummaryBody => executions.find(({ id }) => id === row.id) ?? row;
  const rows = (shown.current = isHeld ? shown.current.map(latest) : executions);
  const isBehind = rows.length !== executions.length || rows.some((row, index) => row !== executions[index]);

  return (
    <>
      <table class="rows executions card" aria-busy={isLoading}>
        <thead>
          <tr>
            {COLUMNS.map((name) => (
              <th scope="col" class={name.toLowerCase()}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody
          onPointerOver={() => setPointedAt(true)}
          onPointerLeave={() => setPointedAt(false)}
          onFocusIn={({ currentTarget }) => setFocus(currentTarget.matches(':has(:focus-visible)'))}
          onFocusOut={({ currentTarget, relatedTarget }) =>
            setFocus(currentTarget.contains(relatedTarget as Node | null))
          }
        >
          {rows.map((execution) => (
            <Row key={execution.id} listed={execution} isGone={!executions.includes(execution)} onOpen={onOpen} />
          ))}
        </tbody>
      </table>
      {isBehind && (
        <p class="held">
          The list has changed. It holds still {isPointedAt ? 'under the pointer' : 'while a row has the focus'}.
        </p>
      )}
    </>
  );
}

/** A row that is held though it has left the list is asked for by itself. */
function Row({ listed, isGone, onOpen }: { listed: SummaryBody; isGone: boolean } & Pick<Props, 'onOpen'>): VNode {
  const { id, saga, partition, createdAt } = listed;
  const { data, problem } = useLive<SummaryBody>(isGone && pathOf(id));
  const execution = data ?? listed;
  return (
    <tr>
      <td class="execution">
        <a href={linkTo({ id })} onClick={({ currentTarget }) => onOpen(currentTarget)}>
          <bdi>{saga}</bdi> {partition && <bdi class="partition">{partition}</bdi>} <code>{id}</code>
        </a>
      </td>
      <td class="status">
        {problem ? (
          <small>It has left this list.</small>
        ) : (
          <>
            <Badge of={execution} /> <small>{whyStill(execution)}</small>
          </>
        )}
      </td>
      <td class="progress">
        <Progress of={execution} />
      </td>
      <td class="elapsed figure">{elapsedText(execution)}</td>
      <td class="submitted figure">
        <Time at={createdAt} />
      </td>
    </tr>
  );
}
