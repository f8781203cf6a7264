import type { Presented, PresentedStep } from '../Api.js';
import type { ErrorBody } from './bodies.js';
import { errorView } from './errorView.js';
import { toJson } from './toJson.js';

/** What `present` gave, checked, and with its values as data that JSON can hold. */
export interface Disclosed extends Pick<Presented, 'input' | 'outputs' | 'note'> {
  readonly error?: ErrorBody;
  /** By path. */
  readonly steps?: ReadonlyMap<string, Pick<PresentedStep, 'error' | 'compensationError'>>;
}

/** Throws if `presented` cannot be sent. */
export function toDisclosed(presented: Presented): Disclosed {
  if (typeof presented !== 'object' || Array.isArray(presented)) {
    throw new TypeError('createApi: present must give an object with any of input, outputs, error, note and steps');
  }
  const steps = new Map<string, PresentedStep>();
  const index = (siblings: readonly PresentedStep[] = [], prefix = ''): void => {
    for (const { name, path = `${prefix}${name}`, error, compensationError, children } of siblings) {
      if (error || compensationError) steps.set(path, { error, compensationError });
      index(children, `${path}/`);
    }
  };
  index(presented.steps);

  const { input, outputs, error, note } = presented;
  const values = { input: toJson(input), outputs: toJson(outputs) };
  return { ...values, error: inFull(error), note: typeof note === 'string' ? note : undefined, steps };
}

/** `null` withholds an error, and so does `isAllowed && error`. */
export function inFull(error: unknown): ErrorBody | undefined {
  return error ? errorView(error) : undefined;
}

export function byName(error: unknown): ErrorBody | undefined {
  return error === undefined ? undefined : { name: errorView(error).name };
}
