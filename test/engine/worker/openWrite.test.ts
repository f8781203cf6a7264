import { describe, expect, it } from 'vitest';
import { fail, World } from '../world.js';

describe('while a write is open', () => {
  /** The write of `a`'s completion is open from 5 to 25 ms, and `b` fails at 15. */
  async function endingAfterCancelAt(cancelAt: number) {
    const world = new World();
    const host = await world.boot({ both: [{ a: { takes: 5 }, b: { takes: 15, result: fail() } }] }).submit('x');
    host.intercept = async (_, call) => {
      const answer = await call();
      if (world.now === 5) await host.sleep(20);
      return answer;
    };
    const worker = host.work();
    await world.run(cancelAt);
    await host.engine.cancel('x');
    await world.run(24 - cancelAt);
    expect(worker.of('stepCompleted')).toEqual([]);

    await world.run(100);
    expect(world.trace()).toEqual(['a', 'b', 'undo b', 'undo a']);
    return host.engine.get('x');
  }

  it('a step that fails before a cancel comes is the cause', async () => {
    const ending = { status: 'failed', error: { message: 'boom' }, cancelRequested: true };
    expect(await endingAfterCancelAt(20)).toMatchObject(ending);
  });

  it('a cancel that comes before a step fails is the cause', async () => {
    expect(await endingAfterCancelAt(10)).toMatchObject({ status: 'cancelled' });
  });
});
