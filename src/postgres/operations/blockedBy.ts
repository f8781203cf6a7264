import type { StoredBlocker } from '../../engine/store/Store.js';
import { roomFor } from '../claiming/room.js';
import type { Context } from '../Context.js';
import { ENDED } from '../sql/conditions.js';
import { ENTRY_POINT } from '../sql/language.js';
import { headOf } from './partitions.js';

export const BLOCKED_BY_FUNCTION = `
create or replace function juggle_blockers(ids text[]) returns setof json stable ${ENTRY_POINT} as $$
begin
  return query
  select (
    select case
      when e.status in ${ENDED} then null
      when l.paused then json_build_object('type', 'pause')
      when e.status <> 'pending' then null
      when e.waiting then (
        select json_strip_nulls(json_build_object('type', 'partition', 'id', id, 'owner', owner))
        from (${headOf('e.partition')}) head
      )
      when e.epoch > 0 then null
      when ${roomFor('e.saga')} <= 0 then json_build_object('type', 'limit', 'limit', 'maxActive', 'max', max_active)
      when ${roomFor('e.saga', 'e.owner')} <= 0
        then json_build_object('type', 'limit', 'limit', 'maxActivePerOwner', 'max', max_active_per_owner)
    end
    from juggle_executions e left join juggle_limits l on l.saga = e.saga where e.id = of_id
  )
  from unnest(ids) of_id;
end $$;`;

export async function blockedBy({ db }: Context, ids: readonly string[]): Promise<(StoredBlocker | undefined)[]> {
  const blockers = await db.rowsOf<StoredBlocker | null>('juggle_blockers', ids);
  return blockers.map((blocker) => blocker ?? undefined);
}
