import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EventBody, ExecutionBody, StepBody } from '../../views/bodies.js';
import { hasTrouble } from '../../views/urgency.js';
import { ErrorText } from '../parts/ErrorText.js';
import { duration } from '../parts/format.js';
import type { Attempts } from './attempts.js';
import { Items, ITEMS_ON_A_PAGE } from './Items.js';
import { countsText, forwardLine, inRollbackOrder, type Line, rollbackLine } from './lines.js';
import { type Axis, axisOf, lengthOf, Scale, Track } from './Track.js';
import { hasItems } from './tree.js';

interface Props {
  execution: ExecutionBody;
  events: readonly EventBody[];
  attempts: Attempts;
}

/** The nodes in their order, then the compensations in theirs, as bars on one axis. */
export function Timeline({ execution, events, attempts }: Props): VNode | null {
  if (execution.steps.length === 0) return null;
  const axis = axisOf(execution, events);
  const { id, steps, finishedAt: endedAt } = execution;
  const setting = { attempts, endedAt };
  const undone = inRollbackOrder(steps, setting);
  const forward: Direction = {
    id,
    axis,
    isForward: true,
    lineOf: (step, around) => forwardLine(step, setting, around),
  };
  const back: Direction = { id, axis, isForward: false, lineOf: (step, around) => rollbackLine(step, setting, around) };

  return (
    <section class="timeline card" aria-label="Timeline">
      <div class="span heading">
        <h2>Steps</h2>
        <Scale axis={axis} />
      </div>
      <ol aria-label="Steps">{rowsOf(steps, forward, 0)}</ol>
      {undone.length > 0 && (
        <>
          <div class="span heading">
            <h2>Rollback</h2>
          </div>
          <ol aria-label="Rollback">{rowsOf(undone, back, 0)}</ol>
        </>
      )}
    </section>
  );
}

interface Direction {
  readonly id: string;
  readonly axis: Axis;
  readonly isForward: boolean;
  readonly lineOf: (step: StepBody, container?: StepBody) => Line;
}

function rowsOf(steps: readonly StepBody[], direction: Direction, depth: number, container?: StepBody): VNode[] {
  return steps.map((step) => (
    <Row key={step.path} step={step} direction={direction} depth={depth} container={container} />
  ));
}

interface RowProps {
  step: StepBody;
  direction: Direction;
  depth: number;
  container: StepBody | undefined;
}

function Row({ step, direction, depth, container }: RowProps): VNode {
  const line = direction.lineOf(step, container);
  const isItem = container !== undefined && hasItems(container);
  const isLong = hasItems(step) && (step.counts?.total ?? 0) > ITEMS_ON_A_PAGE;
  const { status, text, detail, error, children } = line;
  // Of a long list, the items that are rolled back may not be among those that were sent.
  const canOpen = children.length > 0 || isLong;
  const [chosen, choose] = useState<boolean>();
  const isOpen = canOpen && (chosen ?? (!isItem || hasTrouble(step)));
  const length = lengthOf(line, direction.axis);
  const name = <bdi>{isItem ? `#${step.name}` : step.name}</bdi>;
  const counts = hasItems(step) && countsText(step);
  // A container fails with the error of its child, which says so itself.
  const isToldBelow = isOpen && !isLong && children.some((child) => direction.lineOf(child, step).error);
  const rowsWithin = (steps: readonly StepBody[]): VNode[] => rowsOf(steps, direction, depth + 1, step);

  return (
    <li style={{ '--depth': depth }} data-path={step.path}>
      <div class="span" data-status={status} data-kind={step.kind}>
        <span class="name">
          {canOpen ? (
            <button class="fold" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
              {name}
            </button>
          ) : (
            <span class={depth > 0 ? 'leaf' : undefined}>{name}</span>
          )}
          {!isItem && step.kind !== 'step' && <span class="tag">{step.kind}</span>}
          {step.irreversible && <span class="tag warning">irreversible</span>}
        </span>
        <span class="outcome">
          {text}
          {detail && <span class="detail"> · {detail}</span>}
        </span>
        <Track line={line} axis={direction.axis} />
        <span class="length figure">{length !== undefined && duration(length)}</span>
        {counts && <p class="counts">{counts}</p>}
        {error && !isToldBelow && <ErrorText of={error} />}
      </div>
      {isOpen && !isLong && <ol>{rowsWithin(children)}</ol>}
      {isOpen && isLong && (
        <Items
          id={direction.id}
          isForward={direction.isForward}
          container={step}
          depth={depth + 1}
          rowsOf={rowsWithin}
        />
      )}
    </li>
  );
}
