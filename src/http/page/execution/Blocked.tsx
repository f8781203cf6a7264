import type { VNode } from 'preact';
import type { ExecutionBody } from '../../views/bodies.js';
import { Notice } from '../parts/messages.js';
import { linkTo } from '../route.js';

/** What holds an execution back whether or not it has started. */
export function Blocked({ execution: { saga, blockedBy } }: { execution: ExecutionBody }): VNode | null {
  if (blockedBy?.type === 'pause') {
    return (
      <Notice status="stuck" title="Its saga is paused.">
        No further step starts, forward or back, until{' '}
        <a href={linkTo({ saga })}>
          <code>{saga}</code>
        </a>{' '}
        is unpaused.
      </Notice>
    );
  }
  if (blockedBy?.type !== 'definition') return null;
  return (
    <Notice status="stuck" title="It waits for another worker.">
      A worker left it, because its definition lacks <code>{blockedBy.lacks?.join(', ')}</code>. It needs one that has
      these nodes, or that names them as <code>removed</code>.
    </Notice>
  );
}
