import { interval } from 'rxjs';
import type { SagaEvent } from 'rxjs-juggle';
import type { Entry } from './walk.js';

/** An event of a file's saga, or an entry that gets no saga. */
export interface News {
  entry: Entry;
  event?: SagaEvent;
}

/** Shows the run: a bar for each running file on a terminal, and elsewhere a plain line each second. */
export class View {
  interrupted = false;
  private readonly counts = { archived: 0, skipped: 0, failed: 0, cancelled: 0 };
  private readonly running = new Map<string, number>();
  private readonly ticks = process.stdout.isTTY
    ? interval(80).subscribe(() => this.drawBars())
    : interval(1000).subscribe(() => this.print(`${this.totals()}, ${this.running.size} running`));
  private linesDrawn = 0;

  constructor(
    folder: string,
    private readonly out: string,
  ) {
    this.print(`Archiving ${folder} to ${out}`);
  }

  show({ entry: { path, error }, event }: News): void {
    if (event) this.showEvent(path, event);
    else if (error) this.count(path, 'failed', `Could not read ${path}: ${reason(error)}`);
    else this.count(path, 'skipped', `Skipped ${path}: not a regular file`);
  }

  /** Prints the summary, and gives the exit status. */
  finish(): number {
    this.ticks.unsubscribe();
    const ending = this.interrupted ? 'Interrupted after' : 'Finished in';
    this.print(`${ending} ${process.uptime().toFixed(1)} s: ${this.totals()}. See ${this.out}`);
    if (this.interrupted) return 130;
    return this.counts.failed > 0 ? 1 : 0;
  }

  private showEvent(path: string, event: SagaEvent): void {
    if (event.type === 'completed') this.count(path, 'archived');
    else if (event.type === 'cancelled') this.count(path, 'cancelled');
    else if (event.type === 'failed') this.count(path, 'failed', `Rolled back ${path}: ${reason(event.error)}`);
    else if (event.type === 'stuck') this.count(path, 'failed', `Could not roll back ${path}: ${reason(event.error)}`);
    else this.running.set(path, event.percent);
  }

  private count(path: string, outcome: keyof typeof this.counts, line?: string): void {
    this.running.delete(path);
    this.counts[outcome]++;
    if (line) this.print(line);
  }

  private totals(): string {
    const shown = Object.entries(this.counts).filter(([outcome, count]) => count > 0 || outcome === 'archived');
    return shown.map(([outcome, count]) => `${count} ${outcome}`).join(', ');
  }

  private drawBars(): void {
    const bars = [...this.running].map(([path, percent]) => {
      const bar = '█'.repeat(percent / 5).padEnd(20, '░');
      return `${bar} ${String(percent).padStart(3)}% ${printable(path)}`;
    });
    const lines = [...bars, this.totals()];
    this.replaceBars(`${WRAP_OFF}${lines.join('\n')}\n${WRAP_ON}`);
    this.linesDrawn = lines.length;
  }

  private print(line: string): void {
    this.replaceBars(`${printable(line)}\n`);
    this.linesDrawn = 0;
  }

  private replaceBars(text: string): void {
    process.stdout.write(this.linesDrawn > 0 ? eraseLines(this.linesDrawn) + text : text);
  }
}

const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';
const eraseLines = (count: number) => `\r\x1b[${count}A\x1b[J`;

/** Spells out the characters with which a file's name could start a line or steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function reason(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(reason).join('; ');
  return error instanceof Error ? error.message : String(error);
}
