import type { VNode } from 'preact';
import type { ExecutionBody, StepBody } from '../../views/bodies.js';
import { isUnderWay, wasStopped } from '../../views/urgency.js';
import { number } from '../parts/format.js';
import { countsText } from './lines.js';
import { Paths } from './Paths.js';
import { nodesOf } from './tree.js';

/** In the order in which they are told. A step is in the first that fits it. */
const GROUPS: Record<string, (step: StepBody) => boolean> = {
  'Could not be undone': ({ status }) => status === 'compensationFailed',
  'Failed, and may have done part of its work': (step) => step.status === 'failed' && !wasStopped(step),
  'Started, and did not finish': (step) => step.status === 'failed' || isUnderWay(step),
  'Finished, and not undone': ({ status, undoable }) => status === 'completed' && undoable !== false,
  'Finished, and has no compensation': ({ status }) => status === 'completed',
  'Never ran': ({ status }) => status === 'pending',
};

/** Says what has become of each step that was not undone, which is what a discard leaves behind. */
export function Leftovers({ of: { steps } }: { of: ExecutionBody }): VNode {
  // Even a pending execution lists its steps.
  if (steps.length === 0) return <p>Its steps cannot be read, so any of them may have run and not been undone.</p>;
  const nodes = nodesOf(steps);
  const work = nodes.filter(({ kind, status }) => kind === 'step' || status === 'pending');
  const groupOf = (step: StepBody): string | undefined => Object.keys(GROUPS).find((title) => GROUPS[title]?.(step));
  const cut = nodes.filter(({ counts, children = [] }) => counts && counts.total > children.length);
  const isClean =
    cut.length === 0 && work.every(({ status }) => ['pending', 'skipped', 'compensated'].includes(status));

  return (
    <>
      {isClean && <p>No step is left to undo.</p>}
      {Object.keys(GROUPS).map((title) => {
        const members = work.filter((step) => groupOf(step) === title);
        return (
          members.length > 0 && (
            <p>
              <strong>{title}:</strong> <Paths of={members} />
            </p>
          )
        );
      })}
      {cut.map((step) => (
        <p>
          Only {step.children?.length} of the {number(step.counts?.total ?? 0)} items of <code>{step.path}</code> are
          named here. The timeline lists them all by status. {countsText(step)}
        </p>
      ))}
    </>
  );
}
