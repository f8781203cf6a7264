import { groupCommit } from '../../engine/store/sql/groupCommit.js';
import type { CreateAnswer, Store } from '../../engine/store/Store.js';
import { GROUP_SETTINGS, isDataError, isLockTimeout } from '../connection/errors.js';
import type { Context } from '../Context.js';
import type { Hinting } from '../hints/Hint.js';
import { ENTRY_POINT } from '../sql/language.js';
import { answerFor, type Batch, type Refusals, toExecutions } from './insert.js';
import { toSupersedes } from './supersede.js';

/**
 * An id may be held by a user's open transaction, which needs its partition's lock to commit. So this soon gives up
 * waiting for one, and neither deadlocks nor holds up the rest of its group and its partitions.
 */
export const CREATE_FUNCTION = `
create or replace function juggle_create(executions json, partitions text[], supersedes jsonb, has_labels boolean)
returns json ${ENTRY_POINT} as $$
declare
  usual text := current_setting('lock_timeout');
  inserted record;
  hints text[];
begin
  if partitions <> '{}' or supersedes <> '{}' then perform juggle_lock_places(partitions, supersedes); end if;
  perform set_config('lock_timeout', '50ms', true);
  inserted := juggle_insert(executions);
  perform set_config('lock_timeout', usual, true);
  hints := array[case when inserted.created is not null then 'claimable ' || inserted.first end];

  if partitions <> '{}' or supersedes <> '{}' or has_labels then
    hints := hints || juggle_place(inserted.created, partitions, supersedes);
  end if;
  return json_build_object('refusals', inserted.refusals, 'hints', hints);
end $$;`;

/** What the functions that create answer. */
export interface Created extends Hinting {
  readonly refusals: Refusals;
}

/** The values that `juggle_create` takes. */
export function toCreateValues(
  batches: readonly Batch[],
): [executions: string, partitions: string[], supersedes: string, hasLabels: boolean] {
  const executions = batches.flat();
  const partitions = new Set(executions.flatMap(({ partition }) => partition ?? []));
  return [toExecutions(batches), [...partitions], toSupersedes(executions), executions.some(({ labels }) => labels)];
}

/** Stores the batches that are submitted together in one statement. */
export function creator({ db, hint }: Context): Store['create'] {
  async function commit(
    name: string,
    batches: readonly Batch[],
    values: unknown[],
  ): Promise<(CreateAnswer | undefined)[]> {
    const { refusals, hints } = await db.call<Created>(name, ...values);
    await hint(hints);
    return batches.map((batch, index) => answerFor(batch, index, refusals));
  }

  const inGroup = groupCommit({
    ...GROUP_SETTINGS,
    blamesOneWrite: (error) => isLockTimeout(error) || isDataError(error),
    keysOf: (batch: Batch) => batch.map(({ id }) => id),
    sizeOf: (batch) => batch.reduce((size, { record, summary }) => size + record.length + summary.detail.length, 0),
    commit: (batches) => commit('juggle_create', batches, toCreateValues(batches)),
  });

  async function alone(batch: Batch): Promise<CreateAnswer | undefined> {
    const [answer] = await commit('juggle_create_at_commit', [batch], [toExecutions([batch]), toSupersedes(batch)]);
    return answer;
  }

  return async function create(batch): Promise<CreateAnswer> {
    const answer = await inGroup(batch).catch((error: unknown) => {
      if (!isLockTimeout(error)) throw error;
      return alone(batch);
    });
    return answer ?? create(batch);
  };
}
