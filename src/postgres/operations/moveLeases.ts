import type { Lease } from '../../engine/store/Store.js';
import type { Context } from '../Context.js';
import { arrayTable, ENTRY_POINT, lookUp, NOW } from '../sql/language.js';

const LEASES = arrayTable<Lease>({
  id: ['text', (it) => it.id],
  epoch: ['bigint', (it) => it.epoch],
  healthy: ['boolean', (it) => it.healthy],
});

export const MOVE_LEASES_FUNCTION = `
create or replace function juggle_move_leases(span float8, ${LEASES.parameters}) returns setof json ${ENTRY_POINT} as $$
begin
  return query
  update juggle_executions e
  set lease_until = ${NOW} + span, takeovers = case when healthy and span is not null then 0 else takeovers end
  from (select * from ${LEASES.rows} order by id collate "C") given
  where ${lookUp('e.id', 'given.id')} and e.epoch = given.epoch and lease_until is not null
  returning json_build_object('id', e.id, 'position', position);
end $$;`;

/** A lease runs out while this waits, so it does not queue behind the user's own queries. */
export async function moveLeases(
  { urgentDb, hint }: Context,
  leases: readonly Lease[],
  span: number | undefined,
): Promise<string[]> {
  const moved = await urgentDb.rowsOf<{ id: string; position: number }>(
    'juggle_move_leases',
    span,
    ...LEASES.valuesOf(leases),
  );
  if (span === undefined && moved.length > 0) {
    await hint([`claimable ${moved.reduce((lowest, { position }) => Math.min(lowest, position), Infinity)}`]);
  }
  return moved.map(({ id }) => id);
}
