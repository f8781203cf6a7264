import { headOf } from '../operations/partitions.js';
import { HELPER } from '../sql/language.js';
import { lockEach } from '../sql/locks.js';

/** Takes the locks that new executions need before they get their positions. */
const LOCK_PLACES = `
create or replace function juggle_lock_places(partitions text[], supersedes jsonb) returns void ${HELPER} as $$
declare
  keys text[];
  superseded text[];
begin
  if supersedes = '{}' then
    perform ${lockEach('partitions', 'partitions')};
    return;
  end if;

  keys := array(select distinct value->>'key' from jsonb_each(supersedes));
  perform ${lockEach('supersedeKeys', 'keys')};
  select array_agg(id), partitions || array_agg(partition) filter (where partition is not null) into superseded, partitions
  from juggle_executions where supersede_key = any(keys) and supersede_key is not null and status = 'pending';
  perform ${lockEach('partitions', 'partitions')};

  -- They are changed one by one, and so would not be locked in the order of their ids.
  perform from juggle_executions
  where id = any(superseded || array(select head.id from unnest(partitions) name, lateral (${headOf('name')}) head))
  order by id for no key update;
end $$;`;

/** Finishes creating executions, once they have their positions. It gives hints. */
const PLACE = `
create or replace function juggle_place(ids text[], partitions text[], supersedes jsonb) returns text[] ${HELPER} as $$
declare
  hints text[];
  newcomer record;
begin
  insert into juggle_labels (key, value, execution, id)
  select key, value, position, id from juggle_executions, jsonb_each_text(labels) where id = any(ids);
  if supersedes = '{}' then return juggle_advance(partitions); end if;

  for newcomer in select id, position, partition from juggle_executions where id = any(ids) order by position loop
    if supersedes ? newcomer.id then hints := hints || juggle_supersede(newcomer.position, supersedes->newcomer.id); end if;
    hints := hints || juggle_advance(array[newcomer.partition], newcomer.position);
  end loop;
  return hints;
end $$;`;

export const PLACE_FUNCTIONS = LOCK_PLACES + PLACE;
