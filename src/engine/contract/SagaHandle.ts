import type { Observable } from 'rxjs';
import type { Saga } from '../../../operators/saga/definition/Saga.js';
import type { ExecutionOf } from './DurableExecution.js';

/** The values of a saga's signals, by path. If nothing is known of them, any path takes any value. */
export type SignalsOf<S extends Saga> =
  NonNullable<NonNullable<S['~types']>['signals']> extends infer ByPath
    ? [keyof ByPath] extends [never]
      ? Record<string, unknown>
      : ByPath
    : never;

/** The engine's calls for the executions of one saga, typed by it. Another saga's id is unknown to them. */
export interface SagaHandle<S extends Saga = Saga> {
  /** As the engine's `get`. */
  readonly get: (id: string) => Promise<ExecutionOf<S> | undefined>;
  /** As the engine's `watch`. */
  readonly watch: (id: string) => Observable<ExecutionOf<S>>;
  /** As the engine's `signal`. */
  readonly signal: <Path extends keyof SignalsOf<S> & string>(
    id: string,
    path: Path,
    ...value: undefined extends SignalsOf<S>[Path] ? [value?: SignalsOf<S>[Path]] : [value: SignalsOf<S>[Path]]
  ) => Promise<void>;
}
