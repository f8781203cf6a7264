import type { StepStatus } from '../events/Execution.js';
import { nodeIn, positionIn } from './paths.js';
import { type Branch, type Draft, isUnsettled, type NodeState, type SagaState, type Setup } from './state.js';

/** A branch that may be changed, and the container whose body it is. The root has none. */
export interface Scope {
  readonly branch: Draft<Branch>;
  readonly outer: Place | undefined;
}

/** A node that may be changed, in its branch. */
export interface Place extends Scope {
  readonly node: Draft<NodeState>;
}

/** Puts copies of the node at `path`, and of all around it, in the draft `root`, and gives them to be changed. */
export function reach(root: Draft<Branch>, path: string): Place {
  const cut = root.setup.kinds ? path.lastIndexOf('/') : -1;
  if (cut < 0) return revise(root, undefined, path, path);
  const { branch, outer } = reachBody(root, path.slice(0, cut));
  return revise(branch, outer, path.slice(cut + 1), path);
}

/** As {@link reach}, for the body of the container at `path`. With no path, that is the root. */
export function reachBody(root: Draft<Branch>, path: string | undefined): Scope {
  return path === undefined ? { branch: root, outer: undefined } : inside(reach(root, path));
}

/** The body of a container, to be changed. */
export function inside(outer: Place): Scope {
  const { node } = outer;
  if (!node.body) throw new RangeError(`Step "${node.path}" has no children`);
  return { branch: (node.body = { ...node.body }), outer };
}

/** Puts a copy of the node `name` in `branch`, and gives it to be changed. */
export function revise(branch: Draft<Branch>, outer: Place | undefined, name: string, path: string): Place {
  const position = positionIn(branch, name);
  if (position === undefined) throw new RangeError(`The execution has no step "${path}"`);
  const known = branch.nodes.at(position);
  const node = known ? draftOfNode(known) : nodeIn(branch, outer?.node.path, position);
  branch.nodes = branch.nodes.with(position, node);
  return { branch, node, outer };
}

/** Changes a node's status, and its branch's count with it. */
export function setStatus({ branch, node }: Place, status: StepStatus): Draft<NodeState> {
  if (isUnsettled(node)) branch.running--;
  node.status = status;
  if (isUnsettled(node)) branch.running++;
  return node;
}

/** Changes part of a branch's setup, which others may share. */
export function amend(branch: Draft<Branch>, changes: Partial<Setup>): void {
  branch.setup = { ...branch.setup, ...changes };
}

// These two spell their fields out, which is several times as fast as spreading them.

/** A copy of `state` to change. */
export function draftOf(state: SagaState): Draft<SagaState> {
  return {
    setup: state.setup,
    nodes: state.nodes,
    finished: state.finished,
    running: state.running,
    settled: state.settled,
    cause: state.cause,
    damaged: state.damaged,
    version: state.version,
    status: state.status,
    percent: state.percent,
    createdAt: state.createdAt,
    startedAt: state.startedAt,
    finishedAt: state.finishedAt,
    nodeCount: state.nodeCount,
    hasWaited: state.hasWaited,
    cancelRequested: state.cancelRequested,
    irreversible: state.irreversible,
    verdict: state.verdict,
  };
}

function draftOfNode(node: NodeState): Draft<NodeState> {
  return {
    name: node.name,
    path: node.path,
    kind: node.kind,
    status: node.status,
    attempts: node.attempts,
    startedAt: node.startedAt,
    finishedAt: node.finishedAt,
    error: node.error,
    fraction: node.fraction,
    compensationAttempts: node.compensationAttempts,
    compensationStartedAt: node.compensationStartedAt,
    compensationFinishedAt: node.compensationFinishedAt,
    compensationError: node.compensationError,
    wakeAt: node.wakeAt,
    irreversible: node.irreversible,
    output: node.output,
    outputLost: node.outputLost,
    completed: node.completed,
    nextRetry: node.nextRetry,
    abandoned: node.abandoned,
    undoable: node.undoable,
    body: node.body,
  };
}
