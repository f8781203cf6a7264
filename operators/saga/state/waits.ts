import { type Execution, hasEnded, type NodeKind } from '../events/Execution.js';
import { descendantsOf } from './paths.js';
import { type Branch, isUnsettled, type NodeState, type SagaState } from './state.js';

/** The most paths that a summary names. */
export const FEW_PATHS = 20;

interface Waits {
  readonly wakeAt: number;
  readonly kind: NodeKind | undefined;
  readonly paths: readonly string[];
}

const known = new WeakMap<object, Waits>();

const isOpen = ({ kind, status }: NodeState): boolean => kind === 'waitFor' && status === 'waiting';

function measure(node: NodeState): Waits {
  const { body, wakeAt = Infinity, kind, path } = node;
  return body ? waitsIn(body) : { wakeAt, kind, paths: isOpen(node) ? [path] : [] };
}

function merge(parts: Waits[]): Waits {
  const wakeAt = Math.min(...parts.map((part) => part.wakeAt));
  const kind = parts.find((part) => part.wakeAt === wakeAt)?.kind;
  return { wakeAt, kind, paths: parts.flatMap((part) => part.paths).slice(0, FEW_PATHS) };
}

function waitsIn({ nodes }: Branch): Waits {
  return nodes.summarize(measure, merge, known);
}

/** What an execution waits for, with only the first few paths. It costs what has changed since it was last asked. */
export function waitsOf(state: SagaState): Pick<Execution, 'wakeAt' | 'wakeKind' | 'waitingFor'> {
  if (!state.hasWaited || hasEnded(state.status)) return {};
  const { wakeAt, kind, paths } = waitsIn(state);
  return { ...(wakeAt < Infinity && { wakeAt, wakeKind: kind }), waitingFor: paths.length > 0 ? paths : undefined };
}

/** The path of every open `waitFor`. */
export function openPathsOf(state: SagaState): string[] {
  return descendantsOf(state, isUnsettled)
    .filter(isOpen)
    .map(({ path }) => path);
}
