// What a real provider would add by itself: calls that take time, and calls that fail. Here the input asks for them.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StepConfig, StepContext } from 'rxjs-juggle';
import { z } from 'zod';

const RETRY = { count: 2, delay: 300 };
const TICK = 250;

/** The fields of an input that ask for trouble at any of these paths, in which `N` stands for an index. */
export function troubleIn(...paths: string[]) {
  const pattern = new RegExp(`^(${paths.join('|').replaceAll('N', '\\d+')})$`);
  const step = z.string().regex(pattern, `Use one of ${paths.join(', ')}`);
  return {
    /** Seconds that steps take, by path. */
    slow: z.record(step, z.number().min(0).max(600)).optional(),
    /** A step that fails, through all its retries. */
    fail: step.optional(),
    /** A step whose compensation does. */
    failCompensation: step.optional(),
  };
}

export interface Trouble {
  slow?: Record<string, number>;
  fail?: string;
  failCompensation?: string;
}

interface Effects<I, O, T> {
  execute: (context: StepContext<I, O>) => T;
  compensate?: (context: StepContext<I, O>) => void;
}

/** The milliseconds that the input asks this node to take, or else the `usual` ones. */
export function timeOf({ input, path }: StepContext<Trouble>, usual: number) {
  const seconds = input.slow?.[path];
  return seconds === undefined ? usual : seconds * 1000;
}

/** Gives a function that makes a step of its effects. A call takes `pace` ms, unless the input makes it slow. */
export function troubledSteps(folder: string, pace: number) {
  /** An outage ends with the last retry, so that a resume succeeds. A file remembers that across restarts. */
  function sufferOutage({ idempotencyKey, attempt }: StepContext, message: string) {
    const over = join(folder, createHash('sha256').update(idempotencyKey).digest('hex'));
    // A crash may repeat the last retry, which must then fail again.
    const isLast = attempt === RETRY.count + 1;
    if (!isLast && existsSync(over)) return;
    mkdirSync(folder, { recursive: true });
    if (isLast) writeFileSync(over, '');
    throw Object.assign(new Error(message), { name: 'ProviderError', code: 503 });
  }

  const retry = { ...RETRY, delay: Math.min(RETRY.delay, pace) };

  return <I extends Trouble, O extends object, T>({
    execute,
    compensate,
  }: Effects<I, O, T>): StepConfig<I, O, Promise<T>, T, never> => ({
    retry,
    // The waiting comes before the effect, so it is safe to cut short.
    interruptible: true,
    async execute(context) {
      const { input, path } = context;
      await takeTime(timeOf(context, pace), context);
      if (input.fail === path) sufferOutage(context, `The ${path} service did not answer`);
      return execute(context);
    },
    compensate:
      compensate &&
      (async (context) => {
        const { input, path } = context;
        await takeTime(pace, context);
        if (input.failCompensation === path) sufferOutage(context, `The ${path} service refused to undo its work`);
        compensate(context);
      }),
  });
}

async function takeTime(ms: number, { signal, progress }: StepContext) {
  for (let waited = 0; waited < ms; waited += TICK) {
    progress(waited / ms);
    await sleep(Math.min(TICK, ms - waited), undefined, { signal });
  }
}
