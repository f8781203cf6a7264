import type { Answer } from './api.js';

/** How long an answer may take before what is shown counts as old. */
const LATE = 3_000;
/** The pause after an answer is this many times what the answer took, so that a large execution hogs no server. */
const REST = 3;
const LONGEST_REST = 5_000;
/** The pause after a problem, however long the period is. */
const RETRY = 1_000;

/**
 * Calls `load` now, and `period` ms after each answer, while the tab is visible. Gives the function that stops it.
 *
 * The page polls because an event stream would hold one of the six connections that a browser allows for a server, in
 * each tab. A poll also learns why it was refused, and sees a stuck execution that someone else resumes.
 */
export function poll<T>(
  load: (signal: AbortSignal) => Promise<Answer<T>>,
  period: number,
  onAnswer: (answer: Answer<T>) => void,
): () => void {
  const stopped = new AbortController();
  const { signal } = stopped;
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function turn(): Promise<void> {
    const asked = performance.now();
    timer = setTimeout(() => onAnswer({ problem: { status: 0, isLate: true } }), LATE);
    const answer = await load(signal);
    if (signal.aborted) return;
    clearTimeout(timer);
    const rest = Math.min(REST * (performance.now() - asked), LONGEST_REST);
    timer = setTimeout(whenVisible, answer.problem ? RETRY : Math.max(period, rest));
    onAnswer(answer);
  }

  function whenVisible(): void {
    if (document.hidden) document.addEventListener('visibilitychange', () => void turn(), { once: true, signal });
    else void turn();
  }

  void turn();
  return () => {
    clearTimeout(timer);
    stopped.abort();
  };
}
