/** The fields of a pattern that dialects of cron read differently. */
interface Fields {
  readonly text: string;
  readonly hasSeconds: boolean;
  /** All but the two that name days. */
  readonly others: readonly string[];
  readonly day: string;
  readonly weekday: string;
}

/** What a pattern must be instead, and the test that it is not. */
const AMBIGUITIES: readonly (readonly [expected: string, applies: (fields: Fields) => boolean])[] = [
  [
    'a pattern with ? only for a day. Six fields begin with seconds, so leave out the year of one from EventBridge, ' +
      'and name its weekdays',
    ({ others }) => others.some((field) => field.includes('?')),
  ],
  [
    'a pattern that names its weekdays, as MON, if it has six fields and a ?, since Quartz counts Sunday as 1 and cron as 0',
    ({ text, hasSeconds, weekday }) => hasSeconds && text.includes('?') && /(^|[,+-])\d/.test(weekday),
  ],
  [
    'a pattern whose step of weekdays has an end, as 1-5/2, since some crons go on to Saturday and some to Sunday',
    ({ weekday }) => /(^|[,+])\w+\//.test(weekday),
  ],
  [
    'a pattern with no */ in a day field while the other is set, since Vixie cron then needs both to match, and others ' +
      'either. Put + before the weekdays for both, or write the step as a range for either',
    ({ day, weekday }) =>
      !weekday.startsWith('+') &&
      [day, weekday].every((field) => !/^[*?](,|$)/.test(field)) &&
      [day, weekday].some((field) => /^[*?]?\//.test(field)),
  ],
];

/** If other schedulers would run `cron` at other times than we do, says what it must be instead. */
export function ambiguityOf(cron: string): string | undefined {
  const fields = cron.trim().split(/\s+/);
  if (fields.length !== 5 && fields.length !== 6) return undefined;
  const [day, month, weekday] = fields.slice(-3) as [string, string, string];
  const parts = { text: cron, hasSeconds: fields.length === 6, others: [...fields.slice(0, -3), month], day, weekday };
  return AMBIGUITIES.find(([, applies]) => applies(parts))?.[0];
}
