import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { anId } from '../../../engine/contract/arguments.js';
import type { ListBody } from '../../views/bodies.js';
import { type Answer, get, isRefusal, pathOf } from '../data/api.js';
import { useLive } from '../data/useLive.js';
import { Freshness, WithoutData } from '../parts/Freshness.js';
import { Heading, Placeholder } from '../parts/messages.js';
import { linkTo, queryOf, replaceRoute, type Route } from '../route.js';

/** Finds out whether `text` is an id, a partition or the start of an id, and goes there. It stays if that is not clear. */
export function SearchScreen({ text }: { text: string }): VNode {
  const live = useLive(text, { load: (signal) => find(text, signal) });
  const { data: found } = live;
  useLayoutEffect(() => {
    if (found?.length === 1 && found[0]) replaceRoute(found[0]);
  }, [found]);

  return (
    <>
      <Freshness of={live} />
      <Heading title={text}>
        Search for <bdi>{text}</bdi>
      </Heading>
      {!found || found.length === 1 ? (
        <WithoutData problem={live.problem} />
      ) : found.length > 1 ? (
        <Placeholder title="This is both an id and a partition">
          <a href={linkTo({ id: text })}>Open the execution</a>
          <a href={linkTo({ partition: text })}>List the partition</a>
        </Placeholder>
      ) : anId.accepts(text) ? (
        <Placeholder title="Not found">
          No execution has this partition, or an id that starts so. Capitals matter.
        </Placeholder>
      ) : (
        <Placeholder title="Not valid">No id can look like this, and no execution has it as its partition.</Placeholder>
      )}
    </>
  );
}

async function find(text: string, signal: AbortSignal): Promise<Answer<Route[]>> {
  const [byId, byPartition, byPrefix] = await Promise.all([
    anId.accepts(text) ? get(pathOf(text), signal) : undefined,
    get<ListBody>(`executions${queryOf({ partition: text, limit: 1, brief: true })}`, signal),
    get<ListBody>(`executions${queryOf({ idPrefix: text, limit: 2, brief: true })}`, signal),
  ]);
  const found: Route[] = [];
  if (byId?.data) found.push({ id: text });
  if (byPartition.data?.executions.length) found.push({ partition: text });
  if (found.length > 0) return { data: found };

  const problem = byId?.problem && !isRefusal(byId.problem) ? byId.problem : (byPartition.problem ?? byPrefix.problem);
  if (problem) return { problem };
  const [first, second] = byPrefix.data?.executions ?? [];
  return { data: first ? [second ? { idPrefix: text } : { id: first.id }] : [] };
}
