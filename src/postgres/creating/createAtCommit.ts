import { ENTRY_POINT } from '../sql/language.js';

/** Waits for ids for as long as it takes, holding no lock meanwhile. The executions take their places at the commit. */
const CREATE_AT_COMMIT = `
create or replace function juggle_create_at_commit(executions json, supersedes jsonb) returns json ${ENTRY_POINT} as $$
declare
  inserted record := juggle_insert(executions);
begin
  if inserted.created is null then return json_build_object('refusals', inserted.refusals, 'hints', '[]'::json); end if;
  set constraints juggle_arrive deferred;
  insert into juggle_arrivals values (txid_current(), inserted.created, supersedes);
  return json_build_object('refusals', inserted.refusals, 'hints', array['claimable ' || inserted.first]);
end $$;`;

/**
 * The first firing takes every arrival of its transaction, so that all their locks are taken in one order. It runs as
 * the schema's owner, so that a user's commit does not fail for a right that its role lacks by then.
 */
const ARRIVE = `
create or replace function juggle_arrive() returns trigger security definer ${ENTRY_POINT} as $$
declare
  arrived text[];
  superseding jsonb;
  partitions text[];
  early record;
  place bigint;
begin
  with taken as (delete from juggle_arrivals where xid = txid_current() returning ids, supersedes)
  select array(select unnest(ids) from taken),
    (select coalesce(jsonb_object_agg(key, value), '{}') from taken, jsonb_each(supersedes))
  into arrived, superseding;
  if arrived = '{}' then return null; end if;

  partitions := array(select distinct partition from juggle_executions where id = any(arrived) and waiting is true);
  perform juggle_lock_places(partitions, superseding);

  for early in select id, position from juggle_executions where id = any(arrived) order by position loop
    update juggle_executions set position = nextval('juggle_positions') where id = early.id returning position into place;
    update juggle_writes set execution = place where execution = early.position;
  end loop;
  perform juggle_place(arrived, partitions, superseding);
  return null;
end $$;

drop trigger if exists juggle_arrive on juggle_arrivals;
create constraint trigger juggle_arrive after insert on juggle_arrivals deferrable initially deferred
  for each row execute function juggle_arrive();
alter table juggle_arrivals enable always trigger juggle_arrive;`;

export const CREATE_AT_COMMIT_FUNCTIONS = CREATE_AT_COMMIT + ARRIVE;
