import { defer, finalize, map, type SchedulerLike, timer } from 'rxjs';
import { defineSaga } from 'rxjs-juggle';
import { type Node, nodesOf, pathsOf, type Tree, type Work } from './trees.js';

/** One call of a callback. */
export interface Call {
  readonly type: 'call';
  readonly callback: string;
  readonly step: string;
  readonly context: any;
  readonly at: number;
  /** The calls that were under way as it began. */
  readonly beside: readonly Call[];
  open: boolean;
}

/** The process in which a saga runs. Nothing more happens in one that is dead. */
export interface Process {
  readonly scheduler: SchedulerLike;
  readonly dead?: boolean;
}

/** Turns a tree into a real saga, and keeps the story of its execution: records and calls, as they happen. */
export class Stage {
  readonly story: any[] = [];
  /** Once set, no callback fails. */
  mended = false;
  #asked = 0;

  constructor(
    readonly tree: Tree,
    readonly name = 'job',
    readonly onCall = (_call: Call) => {},
  ) {}

  /** The signals to send, each with its time. */
  get signals() {
    return pathsOf(this.tree).flatMap(([path, node]) =>
      node.kind === 'waitFor' ? [{ path, value: `signal ${path}`, at: node.signalAt }] : [],
    );
  }

  define(process: Process, { stages, deadline, schema, onFailure }: Tree = this.tree): any {
    const parse = (value: unknown) => ({ value: `parsed ${String(value)}` });
    const validate = schema === 'plain' ? parse : async (value: unknown) => parse(value);
    const add = this.#adder(process);
    return stages
      .map((stage) => Object.entries(stage))
      .reduce(
        (saga, nodes) => (nodes.length > 1 ? saga.parallel((it: any) => nodes.reduce(add, it)) : add(saga, nodes[0])),
        defineSaga(this.name, { deadline, onFailure }).input(
          schema && { '~standard': { version: 1, validate } },
        ) as any,
      );
  }

  #adder(process: Process) {
    const add = (builder: any, [name, node]: [string, Node]): any => {
      const common = { weight: node.weight, when: () => !node.skipped };
      if (node.kind !== 'race' && node.kind !== 'switch') {
        return builder[node.kind](name, { ...common, ...this.#configOf(process, node) });
      }
      const members = (group: any) => nodesOf(node.tree).reduce(add, group);
      return node.kind === 'race'
        ? builder.race(name, members, common)
        : builder.switch(name, () => node.chosen, members, common);
    };
    return add;
  }

  #configOf(process: Process, node: Exclude<Node, { kind: 'race' | 'switch' }>): object {
    // What is asked twice answers differently, so a child whose input changes shows that it was.
    const input = () => `input ${++this.#asked}`;
    switch (node.kind) {
      case 'step': {
        const callbacks = (['beforeExecute', 'execute', 'onComplete', 'compensate'] as const).map((name) => [
          name,
          node[name] && this.#callback(process, name, node[name], name === 'execute' ? node.failsIn : undefined),
        ]);
        return { ...node, ...Object.fromEntries(callbacks) };
      }
      case 'sleep':
        return node;
      case 'poll': {
        const check = (context: any) => {
          this.#note(process, 'check', context).open = false;
          const ready = this.mended || process.scheduler.now() - context.startedAt >= node.readyAfter;
          return ready && `ready ${context.path}`;
        };
        return { ...node, check };
      }
      case 'waitFor':
        return { ...node, fallback: node.fallback ? ({ path }: any) => `fallback ${path}` : undefined };
      case 'child':
        return { saga: this.define(process, node.tree), input };
      case 'each':
        return {
          ...node,
          saga: this.define(process, node.tree),
          items: () => Array.from({ length: node.count }, input),
        };
      case 'repeat':
        return {
          saga: this.define(process, node.tree),
          next: ({ index }: any) => (index < node.count ? input() : undefined),
        };
    }
  }

  #note({ scheduler }: Process, callback: string, context: any): Call {
    const beside = this.story.filter((it) => it.type === 'call' && it.open);
    const call: Call = { type: 'call', callback, step: context.path, context, at: scheduler.now(), beside, open: true };
    this.story.push(call);
    this.onCall(call);
    return call;
  }

  #callback(process: Process, name: string, { as = 'promise', ms = 0, failures = 0 }: Work, failsIn?: number[]) {
    return (context: any) => {
      if (process.dead) return new Promise(() => {});
      const { path, attempt, signal, progress } = context;
      const call = this.#note(process, name, context);
      progress(attempt / 4);
      const index = /\/(\d+)\/[^/]+$/.exec(path)?.[1];
      const spared = this.mended || (index !== undefined && failsIn && !failsIn.includes(Number(index)));
      const end = () => {
        call.open = false;
        if (attempt <= failures && !spared) throw new Error(`${path}.${name}`);
        this.story.push({ type: 'returned', callback: name, step: path, value: `${path}#${attempt}` });
        return `${path}#${attempt}`;
      };

      if (as === 'plain') return end();
      const time = timer(ms, process.scheduler);
      if (as === 'observable') {
        call.open = false;
        return defer(() => ((call.open = true), time)).pipe(
          map(end),
          finalize(() => (call.open = false)),
        );
      }
      return new Promise((resolve, reject) => {
        const waiting = time.subscribe(resolve);
        if (as === 'deafPromise') return;
        signal.addEventListener('abort', () => {
          waiting.unsubscribe();
          call.open = false;
          reject(signal.reason);
        });
      }).then(end);
    };
  }
}
