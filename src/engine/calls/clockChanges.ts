const SECOND = 1_000;
const DAY = 86_400_000;

/** A change that puts a zone's clocks forward. */
export interface Leap {
  readonly at: number;
  /** The milliseconds that the clocks skip. */
  readonly length: number;
}

/** What a zone's clocks show at `moment`, as the moment at which UTC shows the same. */
export function wallTimeAt(timeZone: string, moment: number): number {
  const shown = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(moment);
  const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(shown) ?? [];
  return moment + Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND;
}

/** The change on account of which a zone's clocks never show `wallTime`, if there is one. */
export function leapOver(timeZone: string, wallTime: number): Leap | undefined {
  const offsetAt = (moment: number): number => wallTimeAt(timeZone, moment) - moment;
  const [before, after] = [offsetAt(wallTime - DAY), offsetAt(wallTime + DAY)];
  let [early, late] = [wallTime - after, wallTime - before];
  if (after <= before || offsetAt(early) !== before || offsetAt(late) !== after) return undefined;

  while (late - early > SECOND) {
    const middle = early + Math.floor((late - early) / 2 / SECOND) * SECOND;
    if (offsetAt(middle) === before) early = middle;
    else late = middle;
  }
  return { at: late, length: after - before };
}
