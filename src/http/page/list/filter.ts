import type { Route } from '../route.js';

export type Query = Record<string, string | number | boolean | undefined>;

/** What narrows a list, apart from its status, as the API takes it. `saga` is the one that the box means. */
export function narrowingOf(route: Route, saga: string): Query {
  const { partition, idPrefix, version, labels, createdAfter, createdBefore } = route;
  return { saga, partition, idPrefix, version, labels, createdAfter, createdBefore };
}

/** The filter for which a tab stands. */
export function tabFilterOf(status: string | undefined): Query {
  return status === 'waitingForSignal' ? { waitingForSignal: true } : { status };
}

/** The labels of a route. If its address is damaged, the server says so. */
export function labelsOf({ labels = '{}' }: Route): Record<string, string> {
  try {
    return { ...(JSON.parse(labels) as object) };
  } catch {
    return {};
  }
}

export function withLabels(route: Route, labels: Record<string, string | undefined>): Route {
  const text = JSON.stringify({ ...labelsOf(route), ...labels });
  return { ...route, labels: text === '{}' ? undefined : text };
}
