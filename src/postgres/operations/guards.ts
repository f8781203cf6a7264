import { FINISHED } from '../sql/conditions.js';
import { isPaused } from '../sql/rows.js';

/** Whether the write `given` is fenced out of the execution `e`. */
export const IS_FENCED = `(e.epoch <> given.epoch or e.seq <> given.seq or e.status in ${FINISHED})`;

/** Which other guard of the write `given` refuses it. It is null if none does. */
export const BROKEN_GUARD = `case
  when given.unless_cancelled and e.cancel_requested then 'cancelRequested'
  when e.signal_count > given.signals_seen then 'signalled'
  when given.unless_paused and ${isPaused('e.saga')} then 'paused'
end`;
