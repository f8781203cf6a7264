import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { StepBody, StepsBody } from '../../views/bodies.js';
import { pageOf } from '../../views/children.js';
import { mostUrgent } from '../../views/urgency.js';
import { explain, pathOf } from '../data/api.js';
import { useLive } from '../data/useLive.js';
import { queryOf } from '../route.js';

export const ITEMS_ON_A_PAGE = 10;

/** The statuses that can be chosen, by their words. The first is the default. */
const FORWARD = {
  All: '',
  Failed: 'failed',
  'Under way': 'running,waiting',
  Completed: 'completed',
  'Not started': 'pending',
};
const BACK = {
  All: 'compensating,compensated,compensationFailed',
  'Not undone': 'compensationFailed',
  Undoing: 'compensating',
  Undone: 'compensated',
};

interface Props {
  id: string;
  container: StepBody;
  isForward: boolean;
  depth: number;
  rowsOf: (steps: readonly StepBody[]) => ComponentChildren;
}

/** One page of a long list's items, in their order. It opens at the item that matters most, and then stays put. */
export function Items({ id, container, isForward, depth, rowsOf }: Props): VNode {
  const { path, children = [], counts } = container;
  const choices = isForward ? FORWARD : BACK;
  const [status, setStatus] = useState(choices.All);
  // Where each page began that led to this one, which is the last.
  const [trail, setTrail] = useState(() => [firstPageOf(children)]);
  const [typed, setTyped] = useState<string>();
  const from = trail.at(-1) ?? 0;

  const total = counts?.total ?? 0;
  const isCut = total > children.length;
  const live = useLive<StepsBody>(
    isCut && `${pathOf(id)}/steps${queryOf({ path, status, cursor: from, limit: ITEMS_ON_A_PAGE })}`,
  );
  const statuses = status ? status.split(',') : undefined;
  const page = isCut ? (live.data ?? live.previous) : pageOf(children, { statuses, from, limit: ITEMS_ON_A_PAGE });
  const next = isCut ? live.data?.cursor : page?.cursor;
  const back = (): void => setTrail(trail.length > 1 ? trail.slice(0, -1) : [Math.max(from - ITEMS_ON_A_PAGE, 0)]);
  const choose = (chosen: string, first: number): void => {
    setStatus(chosen);
    setTrail([first]);
  };
  const type = ({ value, validity }: HTMLInputElement): void => {
    setTyped(value);
    if (value && validity.valid) choose(status, Number(value));
  };

  return (
    <>
      <div class="more items" style={{ '--depth': depth }} role="group" aria-label={`Items of ${path}`}>
        <select aria-label="Status" value={status} onChange={({ currentTarget }) => choose(currentTarget.value, 0)}>
          {Object.entries(choices).map(([words, value]) => (
            <option value={value}>{words}</option>
          ))}
        </select>
        <label>
          From number{' '}
          <input
            type="number"
            min={0}
            max={total - 1}
            value={typed ?? from}
            onBlur={() => setTyped(undefined)}
            onInput={({ currentTarget }) => type(currentTarget)}
          />
        </label>
        <button class="link" aria-disabled={from === 0 || undefined} onClick={back}>
          Previous
        </button>
        <button
          class="link"
          aria-disabled={!next || undefined}
          onClick={() => next && setTrail([...trail, Number(next)])}
        >
          Next
        </button>
        {live.problem
          ? `These rows may be old. ${explain(live.problem)}`
          : page?.steps.length === 0 && 'No item matches.'}
      </div>
      <ol aria-busy={isCut && !live.data}>{rowsOf(page?.steps ?? [])}</ol>
    </>
  );
}

function firstPageOf(children: readonly StepBody[]): number {
  const number = Number(mostUrgent(children, 1)[0]?.name ?? 0);
  return number < ITEMS_ON_A_PAGE ? 0 : number;
}
