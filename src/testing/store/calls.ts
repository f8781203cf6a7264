// A store's calls for one item at a time, and the steps that many rules take.
import { firstValueFrom, timer } from 'rxjs';
import type { ExecutionStatus } from '../../../operators/saga/events/Execution.js';
import type {
  Append,
  Claim,
  ClaimRequest,
  Filter,
  NewExecution,
  Page,
  Park,
  SendAnswer,
  SignalMessage,
  Store,
  StoredExecution,
  StoredLimit,
  StoredSummary,
  WriteAnswer,
} from '../../engine/store/Store.js';
import type { Rules } from '../checkRules.js';
import { expectEqual } from '../expectEqual.js';
import { ALL, appending, execution, idsOf, parking, request, signalling, summary } from './fixtures.js';

/** Rules by name. Each gets an empty store, and throws if the store breaks it. */
export type StoreRules = Rules<Store>;

/** Waits until a `BRIEF` span is over. */
export async function expire(): Promise<void> {
  await firstValueFrom(timer(15));
}

export async function read(store: Store, id: string): Promise<StoredExecution | undefined> {
  return (await store.read([{ id }]))[0];
}

export async function append(
  store: Store,
  id: string,
  epoch: number,
  seq: number,
  rest?: Partial<Append>,
): Promise<WriteAnswer | undefined> {
  return (await store.write([appending(id, epoch, seq, rest)]))[0];
}

export async function park(
  store: Store,
  id: string,
  epoch: number,
  seq: number,
  rest?: Partial<Park>,
): Promise<WriteAnswer | undefined> {
  return (await store.write([parking(id, epoch, seq, rest)]))[0];
}

export async function signal(
  store: Store,
  id: string,
  path: string,
  rest?: Partial<SignalMessage>,
): Promise<SendAnswer | undefined> {
  return (await store.send([signalling(id, path, rest)]))[0];
}

export async function cancel(store: Store, id: string): Promise<SendAnswer | undefined> {
  return (await store.send([{ type: 'cancel', id }]))[0];
}

export async function claim(store: Store, rest?: Partial<ClaimRequest>): Promise<readonly Claim[]> {
  return (await store.claim(request(rest))).claims;
}

export async function listIds(store: Store, filter: Filter = {}, page?: Partial<Page>): Promise<string[]> {
  return idsOf(await store.list(filter, { limit: ALL, ...page }));
}

export function setLimit(store: Store, rest?: Partial<StoredLimit>): Promise<void> {
  return store.configure({ type: 'limit', saga: 'order', maxActive: undefined, maxActivePerOwner: undefined, ...rest });
}

export function pause(store: Store, paused = true, saga = 'order'): Promise<void> {
  return store.configure({ type: 'pause', saga, paused });
}

/** Creates executions, in order. */
export async function submit(store: Store, ids: readonly string[], rest?: Partial<NewExecution>): Promise<void> {
  expectEqual('the answer to a create', await store.create(ids.map((id) => execution(id, rest))), []);
}

/** Moves an execution to `status`, whoever holds it. */
export async function moveTo(
  store: Store,
  id: string,
  status: ExecutionStatus,
  rest?: Partial<StoredSummary>,
): Promise<void> {
  const { epoch = 0, seq = 0 } = (await read(store, id)) ?? {};
  expectEqual(`making ${id} ${status}`, await append(store, id, epoch, seq, { summary: summary(status, rest) }), 'ok');
}

/** Claims, and expects exactly these executions, in this order. */
export async function expectClaim(
  store: Store,
  when: string,
  ids: readonly string[],
  rest?: Partial<ClaimRequest>,
): Promise<readonly Claim[]> {
  const claims = await claim(store, rest);
  expectEqual(`the claim ${when}`, idsOf(claims), ids);
  return claims;
}

/** Creates an execution, claims it and makes it `running`: its epoch is 1, and its log has 2 records. */
export async function start(store: Store, id: string, rest?: Partial<NewExecution>): Promise<void> {
  await submit(store, [id], rest);
  await expectClaim(store, `of ${id}`, [id]);
  await moveTo(store, id, 'running');
}

/** Starts an execution and parks it. */
export async function startParked(store: Store, id: string, rest?: Partial<Park>): Promise<void> {
  await start(store, id);
  expectEqual(`parking ${id}`, await park(store, id, 1, 2, rest), 'ok');
}
