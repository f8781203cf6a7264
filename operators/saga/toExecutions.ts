import { defer, filter, map, type OperatorFunction } from 'rxjs';
import { aBoolean, checkOptions, optional } from '../support/check.js';
import { type Execution, hasEnded } from './events/Execution.js';
import { fold } from './state/fold.js';
import type { SagaEvent } from './events/SagaEvent.js';
import { serialize, type Serialized } from './serialize.js';
import { snapshotOf } from './state/snapshot.js';
import { initialState, type SagaState } from './state/state.js';

/** The options of {@link toExecutions}. */
export interface ToExecutionsConfig {
  /**
   * Makes each snapshot a copy that holds only plain objects, arrays and primitives, as NgRx and Redux ask. An error
   * becomes its `name`, `message`, `stack`, `cause` and own fields, a `Date` its ISO string, and a `Map` or `Set` an
   * array. Each snapshot then costs as much as the execution is large. Default: `false`.
   */
  serializable?: boolean;
}

/**
 * Emits, for each saga event, an immutable snapshot of its execution. It forgets an execution at its ending, and passes
 * over one whose `queued` it has not seen, and any type of event that it does not know.
 *
 * ```text
 * events      q-s-a---A-c    queued, started, step a starts and completes, completed
 * snapshots   p-r-r---r-c    pending, running, completed
 * ```
 */
export function toExecutions<I, O>(config?: {
  serializable?: false;
}): OperatorFunction<SagaEvent<I, O>, Execution<I, O>>;
/** Emits, for each saga event, a snapshot of its execution that a store such as NgRx's accepts. */
export function toExecutions<I, O>(config: {
  serializable: true;
}): OperatorFunction<SagaEvent<I, O>, Execution<Serialized<I>, Serialized<O>>>;
/** Emits, for each saga event, a snapshot of its execution, in the form that `config` asks for. */
export function toExecutions<I, O>(
  config: ToExecutionsConfig,
): OperatorFunction<SagaEvent<I, O>, Execution<I | Serialized<I>, O | Serialized<O>>>;
export function toExecutions(config: ToExecutionsConfig = {}): OperatorFunction<SagaEvent, Execution> {
  checkOptions('toExecutions', config, { serializable: optional(aBoolean) });
  const { serializable } = config;
  return (events) =>
    defer(() => {
      const states = new Map<string, SagaState>();

      const apply = (event: SagaEvent): Execution | undefined => {
        const { executionId } = event;
        const before = event.type === 'queued' ? initialState(event.version, event, event.at) : states.get(executionId);
        if (!before || event.type === 'inputRefused') return undefined;
        const state = fold(before, event);
        if (state === before) return undefined;
        if (hasEnded(state.status)) states.delete(executionId);
        else states.set(executionId, state);
        const snapshot = snapshotOf(event, state, (output) => output);
        return serializable ? (serialize(snapshot) as Execution) : snapshot;
      };

      return events.pipe(
        map(apply),
        filter((execution) => execution !== undefined),
      );
    });
}
