import { nodesIn } from '../state/paths.js';
import { isUnsettled, type NodeState } from '../state/state.js';
import type { Frame } from './Frame.js';

/**
 * For the member at `path`, which ends now, gives a question: must its ending let that of a rival go first? A race
 * goes by what happened first, which a worker that was away or busy may hear of second. Signals are first, in their
 * order, since one is accepted only while it can win. The others go by their moments.
 */
export function yieldsToRival(frame: Frame, path: string): () => boolean {
  const { scheduler, signals } = frame.host;
  const members = (): NodeState[] => (frame.racing ? nodesIn(frame.branch, frame.path) : []);
  const moment = Math.min(scheduler.now(), momentOf(members().find((member) => member.path === path)));

  const goesFirst = (rival: NodeState): boolean => {
    if (!signals.values.has(rival.path)) return !signals.values.has(path) && momentOf(rival) < moment;
    if (!isUnsettled(rival) && rival.status !== 'pending') return false;
    return (
      !signals.values.has(path) || [...signals.values.keys()].find((it) => it === path || it === rival.path) !== path
    );
  };
  return () => members().some(goesFirst);
}

/** When a wait ends by itself. */
function momentOf(member: NodeState | undefined): number {
  return (member?.status === 'waiting' ? member.wakeAt : undefined) ?? Infinity;
}
