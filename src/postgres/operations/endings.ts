import { toInteger } from '../../engine/store/sql/toInteger.js';
import type { EndingReceipt, EndingsRequest, StoredEnding } from '../../engine/store/Store.js';
import type { Context } from '../Context.js';
import { arrayTable, ENTRY_POINT, HELPER, lookUp, NOW } from '../sql/language.js';
import { lock } from '../sql/locks.js';

/** Tells limits and subscriptions that these executions have just ended, and gives hints. */
const NOTE_ENDINGS = `
create or replace function juggle_note_endings(ids text[], reasons text[]) returns text[] ${HELPER} as $$
declare
  has record;
  hints text[] := '{}';
begin
  perform ${lock('settings', 'shared')};
  select exists (select from juggle_limits) as limits, exists (select from juggle_subscriptions) as subscriptions into has;
  if has.limits then hints := juggle_vacate(ids); end if;
  if not has.subscriptions then return hints; end if;

  perform juggle_catch_up();
  with ended as materialized (
    select e.id, e.saga, e.status, e.owner, e.labels, e.finished_at, given.reason, given.nth
    from unnest(ids, reasons) with ordinality given (id, reason, nth), juggle_executions e
    where ${lookUp('e.id', 'given.id')}
  ), noted as (
    insert into juggle_endings (id, subscription, execution_id, saga, status, reason, owner, labels, finished_at)
    select nextval('juggle_positions'), name, id, ended.saga, status, reason, owner, labels, finished_at
    from ended, juggle_subscriptions s where s.saga is null or s.saga = ended.saga
    order by nth
    returning subscription
  )
  select hints || array_agg(distinct 'ended ' || subscription) into hints from noted;
  return hints;
end $$;`;

const CLAIM_ENDINGS = `
create or replace function juggle_claim_endings(of_name text, wanted bigint, lease float8) returns json
${ENTRY_POINT} as $$
declare
  now float8 := ${NOW};
  endings json;
begin
  if not exists (select from juggle_subscriptions where name = of_name) then return null; end if;

  with claimed as (
    update juggle_endings set hidden_until = now + lease, receive_count = receive_count + 1
    where id = any(array(
      -- As a range, the subscription keeps the planner from walking the endings of all by their ids.
      select id from juggle_endings where subscription between of_name and of_name and hidden_until <= now
      order by subscription, id limit wanted
      for no key update skip locked
    ))
    returning id, receive_count as "receiveCount", execution_id as "executionId", saga, status, reason, owner, labels,
      finished_at as "finishedAt"
  )
  select json_strip_nulls(coalesce(json_agg(claimed order by id), '[]')) into endings from claimed;
  return endings;
end $$;`;

const RECEIPTS = arrayTable<EndingReceipt>({
  id: ['bigint', (it) => it.id],
  receive_count: ['bigint', (it) => it.receiveCount],
});

const MOVE_ENDINGS = `
create or replace function juggle_move_endings(span float8, ${RECEIPTS.parameters}) returns json ${ENTRY_POINT} as $$
declare
  ids bigint[] := array(
    select e.id from (select * from ${RECEIPTS.rows} order by id) given, juggle_endings e
    where ${lookUp('e.id', 'given.id')} and e.receive_count = given.receive_count
    for update of e
  );
begin
  if span is null then
    delete from juggle_endings where id = any(ids);
  else
    update juggle_endings set hidden_until = ${NOW} + span where id = any(ids);
  end if;
  return to_json(ids);
end $$;`;

export const ENDING_FUNCTIONS = NOTE_ENDINGS + CLAIM_ENDINGS + MOVE_ENDINGS;

export async function claimEndings(
  { db }: Context,
  { subscription, limit, lease }: EndingsRequest,
): Promise<StoredEnding[] | undefined> {
  const endings = await db.call<StoredEnding[] | null>('juggle_claim_endings', subscription, toInteger(limit), lease);
  return endings?.map((ending) => ({ ...ending, reason: ending.reason, owner: ending.owner, labels: ending.labels }));
}

export function moveEndings(
  { db }: Context,
  receipts: readonly EndingReceipt[],
  span: number | undefined,
): Promise<number[]> {
  return db.call('juggle_move_endings', span, ...RECEIPTS.valuesOf(receipts));
}
