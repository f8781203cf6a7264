import type { ListedLimit } from '../../engine/store/Store.js';
import { countActive } from '../claiming/room.js';
import type { Context } from '../Context.js';
import { ENTRY_POINT } from '../sql/language.js';

export const LIST_LIMITS_FUNCTION = `
create or replace function juggle_list_limits() returns setof json stable ${ENTRY_POINT} as $$
begin
  return query
  select json_strip_nulls(json_build_object(
    'saga', saga, 'maxActive', max_active, 'maxActivePerOwner', max_active_per_owner, 'paused', paused,
    'active', ${countActive({ saga: 'l.saga' })}
  ))
  from juggle_limits l where paused or coalesce(max_active, max_active_per_owner) is not null order by saga;
end $$;`;

export async function listLimits({ db }: Context): Promise<ListedLimit[]> {
  const limits = await db.rowsOf<ListedLimit>('juggle_list_limits');
  return limits.map((limit) => ({ ...limit, maxActive: limit.maxActive, maxActivePerOwner: limit.maxActivePerOwner }));
}
