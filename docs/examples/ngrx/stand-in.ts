// As much of @ngrx/effects as the example uses, so that its tests need no Angular. An app imports these from there.
import { filter, type Observable, type OperatorFunction } from 'rxjs';

export interface Action {
  type: string;
}

export type Actions<A extends Action> = Observable<A>;

export function ofType<A extends Action, T extends A['type']>(type: T): OperatorFunction<A, Extract<A, { type: T }>> {
  return filter((action): action is Extract<A, { type: T }> => action.type === type);
}

/** NgRx's own also marks the result, so that the store subscribes to it and dispatches what it emits. */
export function createEffect<E extends (...args: never[]) => Observable<Action>>(
  effect: E,
  _config: { functional: true },
): E {
  return effect;
}
