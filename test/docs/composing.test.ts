import { firstValueFrom, of, timer } from 'rxjs';
import { defineSaga, runSaga, toOutputs } from 'rxjs-juggle';
import { createEngine, memoryStore } from 'rxjs-juggle/engine';
import { testEngine } from 'rxjs-juggle/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { defineCluster, defineCopy, defineNightly } from '../../docs/examples/composing.js';
import { advance, useFakeClock } from '../support/timeline.js';

const MINUTE = 60_000;

describe('the examples of docs/composing.md', () => {
  it('roll a cluster back in the order of the picture', async () => {
    const undone: string[] = [];
    const undo = async (what: string) => {
      undone.push(`${scheduler.now() / MINUTE - 20} ${what}`);
      await firstValueFrom(timer(MINUTE, scheduler));
    };
    const cluster = defineCluster({
      create: async () => {},
      register: async () => {},
      hostIfReady: async (name) => (name === 'a' && scheduler.now() >= MINUTE ? 'a.test' : undefined),
      remove: undo,
      deregister: undo,
    });
    const test = testEngine({ sagas: [cluster] });
    const { engine, scheduler } = test;
    onTestFinished(test.close);

    const { id } = await engine.submit('cluster', { zones: ['a', 'b', 'c'] });
    await test.advance(30 * MINUTE);
    expect(undone).toEqual(['0 c', '0 b', '1 a.test', '2 a', '3 network']);
    expect(await engine.get(id)).toMatchObject({ status: 'failed', error: { name: 'DeadlineError' } });
  });

  it('copy page after page', async () => {
    const copy = defineCopy(async (page) => (page < 3 ? { nextPage: page + 1 } : {}));
    const { pages } = await firstValueFrom(of(0).pipe(runSaga(copy), toOutputs()));
    expect(pages.map((page) => page.copy.nextPage)).toEqual([2, 3, undefined]);
  });

  describe('with separate executions', () => {
    useFakeClock();

    it('submit each backup once, though the step that submits them runs twice', async () => {
      const store = memoryStore();
      const create = vi.fn(store.create).mockImplementationOnce(async (executions) => {
        await store.create(executions);
        return new Promise(() => {});
      });
      const backup = defineSaga('backup')
        .input<string>()
        .sleep('dump', { due: 5 * MINUTE });
      const nightly = defineNightly(backup, { ...store, create });
      const engine = createEngine({ sagas: [nightly, backup], store, lease: 3_000 });

      const { id } = await engine.submit('nightly', ['a', 'b']);
      for (const ms of [100, 7 * MINUTE]) {
        const worker = engine.work({ maxConcurrent: 1 }).subscribe();
        await advance(ms);
        worker.unsubscribe();
      }
      expect(create.mock.calls.length).toBeGreaterThan(1);
      expect(await engine.count({ saga: 'backup' })).toMatchObject({ completed: 2, running: 0, pending: 0 });
      expect((await engine.get(id))?.outputs).toMatchObject({ statuses: ['completed', 'completed'] });
    });
  });
});
