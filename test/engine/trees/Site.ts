import { map, timer } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import type { EngineConfig, WorkConfig } from 'rxjs-juggle/engine';
import { read } from '../../../src/testing/store/calls.js';
import { World } from '../world.js';

export const SECOND = 1_000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** An empty saga to build on, with no types in the way. */
export const job = (options?: object): any => defineSaga('job', options);

/** For tests of hours and days, in which a poll each second would be most of the work. */
export const UNHURRIED = { period: MINUTE };

/** A world whose processes run any saga, and a record of the calls in it. */
export class Site extends World {
  /** Each call, as `path` or `undo path`. */
  readonly done: string[] = [];
  /** The same, with its time. */
  readonly timed: string[] = [];
  /** A process that runs nothing. It has the sagas of the latest worker. */
  client: any;

  /** A callback that is recorded, takes `ms`, and ends as `finish` does. */
  callback(finish: (context: any) => unknown = () => {}, ms = 0, prefix = '') {
    return (context: any) => {
      this.done.push(prefix + context.path);
      this.timed.push(`${prefix}${context.path} ${this.now}`);
      return ms ? timer(ms, this.clock).pipe(map(() => finish(context))) : finish(context);
    };
  }

  /** A step that gives its input, and has a compensation. */
  step({ takes = 0, result = ({ input }: any) => input, undo, ...options }: Record<string, any> = {}) {
    return { execute: this.callback(result, takes), compensate: this.callback(undo, 0, 'undo '), ...options };
  }

  /** Starts a process that works. It hears of no other's writes, so it finds those by its polls. */
  start(sagas: any, config: Partial<EngineConfig> = {}, work: Partial<WorkConfig> = {}) {
    const settings = { sagas: [sagas].flat(), ...config };
    this.client = this.boot({}, settings).engine;
    const host = this.boot({}, settings);
    return Object.assign(host, { worker: host.work(work) }) as typeof host & { engine: any; worker: any };
  }

  /** As `start`, and runs execution `x` as far as it gets at once. */
  async begin(...args: Parameters<Site['start']>) {
    const host = this.start(...args);
    await host.engine.submit('job', 'i', { id: 'x' });
    await this.run();
    return host;
  }

  runTo(moment: number) {
    return this.run(moment - this.now);
  }

  get(id = 'x') {
    return this.client.get(id);
  }

  /** All that the store has of `x`. */
  async stored() {
    return structuredClone((await read(this.store, 'x'))!);
  }
}
