// What is shown lives in the URL's fragment, so every view can be linked to, and the server needs one route for all.
import { useLayoutEffect, useState } from 'preact/hooks';

export interface Route {
  /** `schedules` or `limits`. Executions have none. */
  readonly section?: string;
  readonly id?: string;
  readonly search?: string;
  /** A status, or `waitingForSignal`. */
  readonly status?: string;
  /** As it was typed. */
  readonly saga?: string;
  readonly partition?: string;
  readonly idPrefix?: string;
  readonly version?: string;
  /** As JSON. */
  readonly labels?: string;
  /** In milliseconds since the epoch. */
  readonly createdAfter?: string;
  readonly createdBefore?: string;
  readonly cursor?: string;
  /** In place of `cursor`, on a page that was reached from an older one. */
  readonly newer?: string;
}

export function linkTo({ section = '', ...parameters }: Route): string {
  return `#/${section}${queryOf(parameters)}`;
}

/** A query with its `?`, of the parameters that have a value. */
export function queryOf(parameters: Record<string, string | number | boolean | undefined>): string {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : '';
}

/** Goes to a route in place of this one, so that Back does not return here. */
export function replaceRoute(route: Route): void {
  history.replaceState(null, '', linkTo(route));
  dispatchEvent(new Event('hashchange'));
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => addEventListener('hashchange', () => setHash(location.hash)), []);
  const [, section, query] = /^#\/?([^?]*)(.*)$/.exec(hash) ?? [];
  return { ...Object.fromEntries(new URLSearchParams(query)), section: section || undefined };
}
