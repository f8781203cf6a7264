import { groupCommit } from '../../engine/store/sql/groupCommit.js';
import type { Park, WriteAnswer } from '../../engine/store/Store.js';
import { NEVER } from '../../engine/store/storeRules.js';
import { GROUP_SETTINGS } from '../connection/errors.js';
import type { Context } from '../Context.js';
import { ENDED } from '../sql/conditions.js';
import { arrayTable, ENTRY_POINT, NOW } from '../sql/language.js';
import { BROKEN_GUARD, IS_FENCED } from './guards.js';

const PARKS = arrayTable<Park>({
  id: ['text', (it) => it.id],
  epoch: ['bigint', (it) => it.epoch],
  seq: ['bigint', (it) => it.expectedSeq],
  unless_cancelled: ['boolean', (it) => it.unlessCancelled],
  unless_paused: ['boolean', (it) => it.unlessPaused],
  signals_seen: ['bigint', (it) => it.signalsSeen],
  wake_in: ['float8', (it) => it.wakeIn],
  memo: ['text', (it) => it.memo],
  declined_by: ['json', (it) => JSON.stringify(it.declinedBy ?? [])],
});

/** A message takes the same row lock. So either this sees it, or it sees that the execution has parked. */
export const PARK_FUNCTION = `
create or replace function juggle_park(${PARKS.parameters}) returns json ${ENTRY_POINT} as $$
declare
  given record;
  answer text;
  answers text[] := array_fill(null::text, array[cardinality(given_id)]);
begin
  for given in select * from ${PARKS.rows} order by id collate "C" loop
    select case
      when parked_epoch = given.epoch then 'ok'
      when ${IS_FENCED} or status in ${ENDED} then 'fenced'
      else ${BROKEN_GUARD}
    end into answer from juggle_executions e where id = given.id for no key update;

    if not found then
      answer := 'fenced';
    elsif answer is null then
      update juggle_executions
      set wake_at = least(${NOW} + given.wake_in, ${NEVER}), parked_epoch = epoch, memo = given.memo,
        declined_by = nullif(array(select json_array_elements_text(given.declined_by)), '{}'),
        lease_until = null, takeovers = 0, admission = nullif(admission, 'held')
      where id = given.id;
    end if;
    answers[given.nth] := coalesce(answer, 'ok');
  end loop;
  return to_json(answers);
end $$;`;

/** Parks concurrent executions in one statement. */
export function parker({ db, hint }: Context): (park: Park) => Promise<WriteAnswer> {
  return groupCommit({
    ...GROUP_SETTINGS,
    keysOf: ({ id }: Park) => [id],
    sizeOf: ({ memo }) => memo?.length ?? 0,
    async commit(parks) {
      const answers = await db.call<WriteAnswer[]>('juggle_park', ...PARKS.valuesOf(parks));
      // Whoever is idle has to learn of the new moment: the worker that parked may be closing.
      if (parks.some(({ wakeIn }) => wakeIn !== undefined)) void hint(['claimable Infinity']);
      return answers;
    },
  });
}
