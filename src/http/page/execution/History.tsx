import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EventBody, HistoryBody } from '../../views/bodies.js';
import { explain } from '../data/api.js';
import type { Live } from '../data/useLive.js';
import { Time } from '../parts/figures.js';
import { duration, label, number, plural } from '../parts/format.js';
import type { Attempts } from './attempts.js';
import { REASONS } from './reasons.js';

/** A longer history is cut down to what is remarkable, until all of it is asked for. */
const SHORT = 40;
const FIRST_ROWS = 100;
const MORE_ROWS = 1_000;

interface Props {
  history: Live<HistoryBody>;
  attempts: Attempts;
  /** Reads on from the history's cursor. */
  onMore: () => void;
}

export function History({ history: { data, problem }, attempts, onMore }: Props): VNode | null {
  const [wantsAll, setWantsAll] = useState(false);
  const [rows, setRows] = useState(FIRST_ROWS);
  if (!data && !problem) return null;

  const events = data?.events.filter(({ type }) => type !== 'stepProgress') ?? [];
  const isLong = events.length > SHORT;
  const chosen = isLong && !wantsAll ? remarkableOf(events) : events;
  const first = events[0]?.at ?? 0;
  const showLater = (): void => {
    setRows(Math.min(rows, chosen.length) + MORE_ROWS);
    if (chosen.length <= rows) onMore();
  };

  return (
    <section class="history card" aria-labelledby="history">
      <h2 id="history">History</h2>
      {isLong && (
        <p class="more">
          {!wantsAll && 'Steps that went well are left out. '}
          <button class="link" onClick={() => setWantsAll(!wantsAll)}>
            {wantsAll ? 'Hide steps that went well' : 'Show every step'}
          </button>
        </p>
      )}
      <ol>
        {chosen.slice(0, rows).map((event) => {
          const [status, text] = describe(event, attempts);
          return (
            <li data-status={status}>
              <Time at={event.at} />
              <span class="offset figure">+{duration(event.at - first)}</span>
              <span class="what">
                {event.step !== undefined && <code>{event.step}</code>} {text}
              </span>
            </li>
          );
        })}
      </ol>
      {problem && <p class="more">The history may be incomplete. {explain(problem)}</p>}
      {(chosen.length > rows || data?.cursor) && (
        <p class="more">
          <button class="link" onClick={showLater}>
            Show later events
          </button>{' '}
          {data?.cursor && `The first ${number(data.events.length)} have been read.`}
        </p>
      )}
    </section>
  );
}

/** What befell the execution itself, and all of each node that had an error, awaited a signal or is irreversible. */
function remarkableOf(events: readonly EventBody[]): EventBody[] {
  const remarks = events.filter(
    ({ type, kind, error, irreversible }) => error ?? irreversible ?? (type === 'signalled' || kind === 'waitFor'),
  );
  const paths = new Set(remarks.map(({ step }) => step));
  return events.filter(({ step }) => step === undefined || paths.has(step));
}

/** A status for its colour, and words that follow the step's path if it has one. */
function describe(event: EventBody, { numbers, fellBack }: Attempts): [status: string, text: string] {
  const { type, at, step = '', count = 0, wakeAt, reason, error, abandoned, irreversible } = event;
  const cause = error ? ` with ${error.name}` : '';
  const attempt = numbers.get(event) ?? 1;
  const onAttempt = attempt > 1 ? `, on attempt ${attempt}` : '';
  const retry = `attempt ${attempt} failed${cause}${wakeAt && wakeAt > at ? `; the next in ${duration(wakeAt - at)}` : ''}`;
  const failure = `failed${cause}${onAttempt}${abandoned ? ', and was abandoned' : ''}`;
  switch (type) {
    case 'queued':
      return ['pending', 'Submitted'];
    case 'started':
      return ['running', 'Started'];
    case 'stepStarted':
      return ['running', irreversible ? 'started, and cannot be undone' : 'started'];
    case 'stepWaiting':
      return ['waiting', wakeAt === undefined ? 'waits' : `waits, for up to ${duration(wakeAt - at)}`];
    case 'stepExpanded':
      return ['running', `has ${plural(count, 'part')}`];
    case 'stepRetrying':
      return ['failed', retry];
    case 'retryStarted':
      return ['running', 'started again'];
    case 'stepSkipped':
      return ['skipped', 'was skipped'];
    case 'stepCompleted':
      return fellBack.has(step)
        ? ['cancelled', 'had no signal in time, and took its fallback']
        : ['completed', `completed${onAttempt}`];
    case 'stepFailed':
      return event.stopped ? ['cancelled', 'was stopped'] : ['failed', failure];
    case 'signalled':
      return ['waiting', 'got its signal'];
    case 'cancelRequested':
      return ['cancelled', 'A cancel was asked for'];
    case 'compensationStarted':
      return ['compensating', 'is being undone'];
    case 'compensationRetrying':
      return ['failed', `undo ${retry}`];
    case 'compensationCompleted':
      return ['compensated', `was undone${onAttempt}`];
    case 'compensationFailed':
      return ['failed', `undo ${failure}`];
    case 'takenOver':
      return [
        'stuck',
        count > 1
          ? `Taken over ${count} times in a row, from workers whose leases ran out`
          : 'Taken over from a worker whose lease ran out',
      ];
    case 'stuck':
      return ['stuck', `Stuck. ${REASONS[reason ?? '']?.brief ?? reason}`];
    default:
      return [type, label(type)];
  }
}
