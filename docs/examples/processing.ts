import { map, NEVER, type Observable } from 'rxjs';
import { backoff, processTasks, type PullContext, toTaskStats, type Trigger } from 'rxjs-juggle';

export interface Email {
  id: number;
  to: string;
}

export interface Outbox {
  /** Emits when mail is added. */
  added: Observable<unknown>;
  claim: (limit: number) => Promise<Email[]>;
  unclaim: (emails: readonly Email[]) => Promise<void>;
  listDue: (limit: number, exceptIds: number[]) => Promise<Email[]>;
  send: (email: Email, signal: AbortSignal) => Promise<void>;
}

export function sendEmails(outbox: Outbox, shutdown: Trigger) {
  const events = outbox.added.pipe(
    processTasks({
      pull: (limit) => outbox.claim(limit),
      process: (email, { signal }) => outbox.send(email, signal),
      release: (emails) => outbox.unclaim(emails),
      period: 5_000,
      minConcurrent: 5,
      maxConcurrent: 20,
      close: shutdown,
    }),
  );
  return events;
}

export function showProgress(events: ReturnType<typeof sendEmails>) {
  return events.pipe(
    toTaskStats(),
    map(({ running, completed, failed }) => `${running} sending, ${completed} sent, ${failed} failed`),
  );
}

export function sendWithoutClaiming(outbox: Outbox) {
  return NEVER.pipe(
    processTasks({
      pull: (limit, { held }: PullContext<Email>) => {
        const busy = held.map((email) => email.id);
        return outbox.listDue(limit, busy);
      },
      process: (email, { signal }) => outbox.send(email, signal),
      period: (emptyPulls) => Math.min(100 * 2 ** emptyPulls, 30_000),
      maxConcurrent: 20,
    }),
  );
}

export class BadAddressError extends Error {}

export function sendPatiently(outbox: Outbox) {
  return outbox.added.pipe(
    processTasks({
      pull: (limit) => outbox.claim(limit),
      process: (email, { signal }) => outbox.send(email, signal),
      maxConcurrent: 20,
      timeout: 30_000,
      retry: {
        count: 3,
        when: (error) => !(error instanceof BadAddressError),
        delay: backoff({ initial: 500, max: 10_000 }),
      },
    }),
  );
}
