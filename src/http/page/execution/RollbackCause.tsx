import type { VNode } from 'preact';
import type { ExecutionBody } from '../../views/bodies.js';
import { Paths } from './Paths.js';
import { culpritsOf } from './tree.js';

/** A sentence that says whether a failure or a cancel began the rollback. */
export function RollbackCause({ of: { steps, cancelRequested } }: { of: ExecutionBody }): VNode {
  const culprits = culpritsOf(steps);
  if (culprits.length === 0) return <>The rollback follows a {cancelRequested ? 'cancel' : 'failure'}. </>;
  return (
    <>
      The rollback follows a failure in <Paths of={culprits} />
      {cancelRequested && ', and a cancel'}.{' '}
    </>
  );
}
