const LABELS = new Map([
  ['compensating', 'Rolling back'],
  ['waitingForSignal', 'Awaiting a signal'],
]);

/** A status in words, also one that a later server may add. */
export function label(status: string): string {
  return LABELS.get(status) ?? status.charAt(0).toUpperCase() + status.slice(1);
}

export function number(count: number): string {
  return count.toLocaleString('en');
}

/** The server counts no further. */
export const MAX_COUNT = 10_000;

export function cappedCount(count: number): string {
  return count >= MAX_COUNT ? `${number(MAX_COUNT)}+` : number(count);
}

export function plural(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  if (ms < 1_000) return `${Math.max(Math.floor(ms), 0)} ms`;
  const seconds = Math.floor(ms / 1_000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${(Math.floor(ms / 100) / 10).toFixed(1)} s`;
  const rest = (count: number, unit: string): string => (count > 0 ? ` ${count} ${unit}` : '');
  if (minutes < 60) return `${minutes} min${rest(seconds % 60, 's')}`;
  if (hours < 24) return `${hours} h${rest(minutes % 60, 'min')}`;
  return `${Math.floor(hours / 24)} d${rest(hours % 24, 'h')}`;
}

/** How far off a moment is: `in 5 s`, or `2 h 1 min ago`. */
export function distance(at: number): string {
  const ms = Math.abs(at - Date.now());
  const span = ms < 60_000 ? `${Math.ceil(ms / 1_000)} s` : duration(ms);
  return at > Date.now() ? `in ${span}` : `${span} ago`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** A time of day, with the date unless it is today's. */
export function moment(at: number): string {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  return (isToday ? clock : calendar).format(at);
}

const zones = new Intl.DateTimeFormat(undefined, { timeZoneName: 'short' });

/** The time zone in which {@link moment} tells this moment. */
export function zoneOf(at: number): string | undefined {
  return zones.formatToParts(at).find(({ type }) => type === 'timeZoneName')?.value;
}

/** Longer than a worker's poll takes, and than clocks commonly differ. */
const GRACE = 10_000;

/** Whether a worker should by now have done what was due at this moment. */
export function isOverdue(at: number): boolean {
  return Date.now() > at + GRACE;
}
