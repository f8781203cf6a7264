import { once } from 'node:events';
import { openSync, writeSync } from 'node:fs';
import { lastValueFrom, NEVER, tap } from 'rxjs';
import { consumeQueue } from 'rxjs-juggle';
import { createEngine, type EndingMessage } from 'rxjs-juggle/engine';
import { defineSagas, type Entry } from './sagas.js';
import { open, type Target } from './target.js';

export interface WorkerConfig {
  readonly target: Target;
  readonly journal: string;
  readonly lease: number;
  /** The subscription whose endings the worker notes in the journal. */
  readonly endings?: string;
  /** The worker sends itself `signal` as this step begins. */
  readonly trap?: { readonly step: string; readonly signal: NodeJS.Signals };
}

async function main({ target, journal, lease, endings, trap }: WorkerConfig) {
  const file = openSync(journal, 'a');
  const record = (entry: Omit<Entry, 'worker'>) =>
    writeSync(file, `${JSON.stringify({ worker: process.pid, ...entry })}\n`);

  let working = false;
  const sagas = defineSagas((entry) => {
    record(entry);
    if (entry.step === undefined) return;
    if (!working) process.send?.('working');
    working = true;
    if (entry.type === 'do' && entry.step === trap?.step) process.kill(process.pid, trap!.signal);
  });

  const { store, close } = await open(target);
  const orphaned = () => process.exit(1);
  process.once('disconnect', orphaned);
  const terminated = once(process, 'SIGTERM');
  process.send?.('loaded');
  await once(process, 'message');

  const engine = createEngine({ sagas, store, lease, period: 25 });
  const noteEndings = async (name: string) => {
    const process = ({ id, ending }: EndingMessage) =>
      record({ id: `ending ${id}`, type: 'ending', output: `${ending.executionId} ${ending.status}` });
    const consumer = consumeQueue(await engine.endings(name), { process, maxConcurrent: 20, close: terminated });
    await lastValueFrom(NEVER.pipe(consumer), { defaultValue: undefined });
  };
  const events = engine.work({ maxConcurrent: 5, close: terminated });
  const noting = events.pipe(
    tap((event) => {
      const { type } = event;
      if (type === 'stepCompleted' || type === 'compensationCompleted')
        record({ id: event.executionId, type, step: event.step });
      if (type === 'leaseLost') record({ id: event.executionIds[0], type });
      if (type === 'storeFailed') record({ id: '', type, output: String(event.error) });
    }),
  );
  await Promise.all([lastValueFrom(noting, { defaultValue: undefined }), endings && noteEndings(endings)]);

  // The process must now end by itself.
  await close();
  process.off('disconnect', orphaned).disconnect();
}

void main(JSON.parse(process.argv[2]));
