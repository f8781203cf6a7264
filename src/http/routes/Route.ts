import type { Insight } from '../../engine/context/insight.js';
import type { Engine } from '../../engine/contract/Engine.js';
import type { Access } from '../access.js';
import type { OptionalAction, Report } from '../Api.js';
import type { Presenter } from '../presenter.js';

/** What routes are made of. */
export interface Parts {
  readonly engine: Engine;
  readonly insight: Insight;
  readonly access: Access;
  readonly presenter: Presenter;
  /** The base path, without a slash at its end. */
  readonly base: string;
  readonly served: ReadonlySet<OptionalAction>;
  readonly report: Report;
}

export interface Route {
  readonly method: 'GET' | 'POST';
  readonly path: string;
  /** All that its query may have. Default: nothing. */
  readonly parameters?: readonly string[];
  /** The route exists only if `actions` names this. */
  readonly needs?: OptionalAction;
  /** Throws what it refuses. */
  readonly answer: (request: Request, id: string) => Promise<Response>;
}
