import { toInteger } from '../../engine/store/sql/toInteger.js';
import type { Message, SendAnswer } from '../../engine/store/Store.js';
import type { Context } from '../Context.js';
import type { Hinting } from '../hints/Hint.js';
import { FINISHED } from '../sql/conditions.js';
import { IS_SEALED } from '../sql/flags.js';
import { ENTRY_POINT, HELPER } from '../sql/language.js';

/** The answer to a message that has changed an execution. */
const DELIVERED = `
create or replace function juggle_delivered(target juggle_executions, woke boolean) returns json ${HELPER} as $$
begin
  return json_build_object(
    'answer', 'ok',
    'hints', array['sent ' || target.id, case when woke then 'claimable ' || target.position end]
  );
end $$;`;

const SIGNAL = `
create or replace function juggle_signal(
  of_id text, to_path text, given text, seen_seq bigint, clear boolean, added bigint, max_size bigint
) returns json ${ENTRY_POINT} as $$
declare
  target juggle_executions;
  refusal text;
  woke boolean;
begin
  select * into target from juggle_executions where id = of_id for no key update;

  -- A statement of its own, so that it sees the signal of whoever held the lock before.
  refusal := case
    when target.id is null then 'unknown'
    when exists (
      select from juggle_signals
      where execution = target.position and hashtext(path) = hashtext(to_path) and path = to_path
    ) then 'exists'
    when target.status in ${FINISHED} or target.guarded_seq > seen_seq then 'stale'
    when clear and ${IS_SEALED} then 'unsealed'
    when target.size + added > max_size then 'full'
  end;
  if refusal is not null then return json_build_object('answer', refusal); end if;

  woke := target.wake_at is not null and target.status <> 'pending';
  insert into juggle_signals (execution, nth, path, value) values (target.position, target.signal_count, to_path, given);
  update juggle_executions
  set signal_count = signal_count + 1, size = size + added, wake_at = case when not woke then wake_at end
  where id = of_id;
  return juggle_delivered(target, woke);
end $$;`;

const CANCEL = `
create or replace function juggle_cancel(of_id text) returns json ${ENTRY_POINT} as $$
declare
  target juggle_executions;
begin
  select * into target from juggle_executions where id = of_id for no key update;
  if not found then return '{"answer": "unknown"}'; end if;
  if not target.cancellable then return '{"answer": "refused"}'; end if;
  if target.cancel_requested then return '{"answer": "ok"}'; end if;

  update juggle_executions set cancel_requested = true, wake_at = null where id = of_id;
  return juggle_delivered(target, target.wake_at is not null);
end $$;`;

const EVICT = `
create or replace function juggle_evict(of_id text) returns json ${ENTRY_POINT} as $$
declare
  target juggle_executions;
begin
  select * into target from juggle_executions where id = of_id for no key update;
  if not found then return '{"answer": "unknown"}'; end if;
  if target.lease_until is null then return '{"answer": "ok"}'; end if;

  update juggle_executions set epoch = epoch + 1 where id = of_id;
  return juggle_delivered(target, false);
end $$;`;

export const SEND_FUNCTIONS = DELIVERED + SIGNAL + CANCEL + EVICT;

/** Each message is a statement of its own, so that none holds one execution while it waits for another. */
export async function send({ db, hint }: Context, message: Message): Promise<SendAnswer> {
  const { answer, hints = [] } = await db.call<Partial<Hinting> & { answer: SendAnswer }>(...callFor(message));
  await hint(hints);
  return answer;
}

function callFor(message: Message): [name: string, ...values: unknown[]] {
  if (message.type !== 'signal') return [`juggle_${message.type}`, message.id];
  const { id, path, value, seenSeq, clear, maxSize } = message;
  return ['juggle_signal', id, path, value, seenSeq, clear, value.length, toInteger(maxSize)];
}
