// What a saga must do, worked out from its tree and its story alone. It shares no code with the interpreter.
import assert from 'node:assert/strict';
import { isUnder, type Node, nodesOf, parentOf, pathsOf, RATE, type Tree } from './trees.js';

const ENDINGS = ['completed', 'failed', 'cancelled', 'stuck'];
const SETTLED = ['stepCompleted', 'stepFailed'];

/** The path itself, and those around it up to the root, which is `''`. */
const outwards = (path: string): string[] => (path === '' ? [''] : [path, ...outwards(parentOf(path))]);

/** Follows a story, and throws at the first thing in it that breaks a law. */
class Judge {
  readonly nodes: Map<string, Node>;
  /** The latest record of each node that starts, settles or skips it, or its compensation. */
  readonly latest = new Map<string, any>();
  readonly starts = new Map<string, any>();
  /** In the order of settling. */
  readonly settled = new Map<string, any>();
  readonly wakeAts = new Map<string, number>();
  readonly attempts = new Map<string, number>();
  readonly inputs = new Map<string, unknown>();
  readonly results = new Map<string, string>();
  /** The containers, and the root, that have stopped going forward, each with the record that stopped it. */
  readonly halted = new Map<string, any>();
  readonly tolerated = new Set<string>();
  /** The member that won each race or switch. */
  readonly winners = new Map<string, string>();
  readonly undone = new Set<string>();
  readonly damage: any[] = [];
  forwardOnly = false;
  /** A failure has stopped it, and no cancel has followed. */
  held = false;
  readonly rated: number[] = [];
  percent = 0;
  ending: any;

  /** @param interrupted Whether workers were stopped, so that a callback may run again and a result be lost. */
  constructor(
    readonly tree: Tree,
    readonly interrupted: boolean,
    readonly slack: number,
  ) {
    this.nodes = new Map([['', { kind: 'child', tree }], ...pathsOf(tree)]);
  }

  hear(it: any) {
    if (it.type === 'returned') return void (it.callback === 'execute' && this.results.set(it.step, it.value));
    if (it.type === 'signalRefused') return;
    assert(!this.ending, 'something follows the ending');
    if (it.type === 'call') return this.#call(it);
    assert(it.percent >= this.percent && (it.percent <= 99 || it.type === 'completed'), `percent is ${it.percent}`);
    this.percent = it.percent;

    if (it.type === 'stepStarted' || it.type === 'stepSkipped') this.#start(it);
    if (it.type === 'stepWaiting') this.#wait(it);
    if (SETTLED.includes(it.type)) this.#settle(it);
    if (it.type === 'compensationStarted') this.#undo(it);
    if (it.type === 'compensationFailed') this.#fail(it.step, it, true);
    if (it.type === 'branchFailed') this.#missDeadline(it);
    if (it.type === 'cancelRequested' && !this.halted.has('')) this.halted.set('', it);
    if (it.type === 'cancelRequested') this.held = false;
    if (it.type === 'retryStarted' && this.#is(it.step, 'stepStarted'))
      assert(!this.#stopped(it.step), `${it.step} is retried after a halt`);
    if (/^(step|compensation)(Started|Skipped|Completed|Failed)$/.test(it.type)) this.latest.set(it.step, it);
    if (ENDINGS.includes(it.type)) this.ending = it;
  }

  #isHalted = (path: string) => outwards(path).some((outer) => this.halted.has(outer) || this.winners.has(outer));
  #hasMembers = (path: string) => ['race', 'switch'].includes(this.nodes.get(path)!.kind);
  #hasLost = (path: string) => path !== '' && (this.winners.get(parentOf(path)) ?? path) !== path;
  /** What is rolled back alone with `path` in it: a tolerated item, the race that it has lost, or else the root. */
  #unitOf(path: string) {
    const alone = outwards(path).find((outer) => this.tolerated.has(outer) || this.#hasLost(outer)) ?? '';
    return this.#hasLost(alone) ? parentOf(alone) : alone;
  }
  /** The members of a race, or the chosen one of a switch. */
  #membersOf(path: string): string[] {
    const node: any = this.nodes.get(path);
    return (node.chosen ? [node.chosen] : nodesOf(node.tree).map(([name]) => name)).map((name) => `${path}/${name}`);
  }
  #isSkipped = (path: string): boolean =>
    this.nodes.get(path)!.skipped === true || (this.#hasMembers(path) && this.#membersOf(path).every(this.#isSkipped));
  #stopped = (path: string) => this.#isHalted(path) && (!this.forwardOnly || this.#unitOf(path) !== '');
  #is = (path: string, ...types: string[]) => types.includes(this.latest.get(path)?.type);
  #childrenOf = (path: string) => [...this.starts.keys()].filter((it) => parentOf(it) === path);
  #isOwed = (path: string) => (this.nodes.get(path) as any).compensate && this.starts.has(path);
  #isBehind = (path: string) =>
    this.#is(path, 'stepSkipped') ||
    this.settled.get(path)?.type === 'stepCompleted' ||
    (this.tolerated.has(path) && this.settled.has(path));

  #start(it: any) {
    const { step } = it;
    const [node, parent] = [this.nodes.get(step)!, parentOf(step)];
    const around = this.nodes.get(parent) as Extract<Node, { tree: Tree }>;
    if (it.type === 'stepSkipped' && this.#is(step, 'stepStarted') && this.#hasMembers(step)) {
      assert(this.#isSkipped(step), `${step} is skipped, though a member is not`);
      return void this.starts.delete(step);
    }
    assert(!this.latest.has(step), `${step} starts twice`);
    assert.equal(it.type === 'stepSkipped', node.skipped === true, `${step} defies its when`);
    assert(parent === '' || this.#is(parent, 'stepStarted'), `${step} starts outside its container`);
    assert(!this.#isHalted(parent), `${step} starts after a halt`);

    const name = step.slice(parent.length && parent.length + 1);
    if (around.kind === 'child') {
      const earlier = around.tree.stages.slice(
        0,
        around.tree.stages.findIndex((stage) => name in stage),
      );
      const paths = earlier
        .flatMap((stage) => Object.keys(stage))
        .map((other) => (parent ? `${parent}/${other}` : other));
      assert(paths.every(this.#isBehind), `${step} starts before its turn`);
    } else if (this.#hasMembers(parent)) {
      assert(this.#membersOf(parent).includes(step), `${step} was not chosen`);
    } else {
      const items = this.#childrenOf(parent);
      assert.equal(Number(name), items.length, `${step} starts out of order`);
      const underWay = items.filter((item) => !this.settled.has(item)).length;
      assert(underWay < (around.kind === 'each' ? around.maxConcurrent : 1), `${step} is one too many at once`);
    }
    if (it.type === 'stepStarted') this.starts.set(step, it);
    this.forwardOnly ||= it.type === 'stepStarted' && node.kind === 'step' && node.irreversible === true;
  }

  #wait({ step, at, wakeAt = Infinity }: any) {
    const node: any = this.nodes.get(step);
    // In real time the record may be dated a moment after its wait was worked out.
    const span = node.due ?? node.deadline ?? Infinity;
    assert(wakeAt <= at + span && wakeAt >= at + span - this.slack, `${step} has the wrong time`);
    this.wakeAts.set(step, wakeAt);
  }

  #settle(it: any) {
    const { step, type, at, error, output } = it;
    const node = this.nodes.get(step)!;
    assert(this.#is(step, 'stepStarted'), `${step} settles without running`);
    assert(
      this.#childrenOf(step).every((child) => this.settled.has(child)),
      `${step} settles before its children`,
    );
    const due = at >= this.wakeAts.get(step)!;
    if (node.kind === 'sleep' && type === 'stepCompleted') assert(due, `${step} ends early`);
    if (!('tree' in node) && (error?.name === 'DeadlineError' || /^fallback/.test(output)))
      assert(due, `${step} gives up early`);
    if (error?.name === 'CancelledError') assert(this.#isHalted(step), `${step} is stopped for no reason`);
    if (type === 'stepCompleted')
      assert.deepEqual(output, this.#outputOf(step, output), `${step} has the wrong output`);
    if (this.tolerated.has(step) || this.winners.has(step)) this.#checkUndone(step);
    const parent = parentOf(step);
    const wins = type === 'stepCompleted' && this.#hasMembers(parent) && !this.halted.has(parent);
    if (wins && !this.winners.has(parent)) this.winners.set(parent, step);
    if (this.#hasMembers(step)) {
      const hasWon = this.winners.has(step) && !this.halted.has(step);
      assert.equal(type === 'stepCompleted', hasWon, `${step} ends against its members`);
    }
    this.settled.set(step, it);
    if (type === 'stepFailed') this.#fail(step, it, it.abandoned);
  }

  /** A stored record holds no container's output, and then passes `undefined`. */
  #outputOf(path: string, given: unknown): unknown {
    const node = this.nodes.get(path)!;
    if (node.kind === 'step') return this.interrupted ? given : this.results.get(path);
    if (node.kind === 'poll') return `ready ${path}`;
    if (node.kind === 'waitFor') return given === `fallback ${path}` && node.fallback ? given : `signal ${path}`;
    return node.kind === 'sleep' || given === undefined ? undefined : this.outputsOf(path);
  }

  outputsOf(path: string): unknown {
    const node = this.nodes.get(path)!;
    if (!('tree' in node)) return this.settled.get(path).output;
    const winner = this.winners.get(path);
    if (winner) return { name: winner.slice(path.length + 1), output: this.outputsOf(winner) };
    if ('count' in node) {
      const items = Array.from({ length: node.count }, (_, n) => `${path}/${n}`);
      return items.map((item) => (this.tolerated.has(item) ? undefined : this.outputsOf(item)));
    }
    const pathOf = (name: string) => (path ? `${path}/${name}` : name);
    const ran = nodesOf(node.tree).filter(([name]) => !this.#isSkipped(pathOf(name)));
    return Object.fromEntries(ran.map(([name]) => [name, this.outputsOf(pathOf(name))]));
  }

  #missDeadline(it: any) {
    const { branch = '', at, error } = it;
    const { deadline } = (this.nodes.get(branch) as any).tree;
    assert(
      error.name === 'DeadlineError' && at >= (this.starts.get(branch)?.at ?? 0) + deadline,
      'a saga gives up early',
    );
    assert(!this.forwardOnly, 'a deadline applies past an irreversible step');
    this.held ||= this.tree.onFailure === 'hold' && branch === '' && !this.halted.has('');
    this.halted.set(branch, it);
    this.#fail(branch, it, false);
  }

  /** A failure halts all around it, up to the first list that may tolerate it, or race that has been won. */
  #fail(path: string, it: any, damage: boolean) {
    if (damage) this.damage.push(it);
    const mayHold = this.tree.onFailure === 'hold' && !this.halted.has('') && this.#unitOf(path) === '';
    this.#spread(path, it, damage);
    this.held ||= mayHold && this.halted.has('');
  }

  #spread(path: string, it: any, damage: boolean) {
    for (const inner of outwards(path).slice(0, -1)) {
      const outer = parentOf(inner);
      const list = this.nodes.get(outer)!;
      if (!damage && (this.tolerated.has(inner) || this.winners.has(outer))) return;
      if (!damage && list.kind === 'each' && !this.#isHalted(outer)) {
        const room = [...this.tolerated].filter((item) => parentOf(item) === outer).length < list.maxFailures;
        if (room) return void this.tolerated.add(inner);
      }
      if (!this.halted.has(outer))
        this.halted.set(outer, this.winners.has(outer) ? it : (this.halted.get(inner) ?? it));
    }
  }

  /** Of the steps that are rolled back together with `unit`, those under `path` that still have to be. */
  #leftToUndo = (path: string, unit: string) =>
    [...this.starts.keys()].filter(
      (it) =>
        (it === path || isUnder(it, path)) &&
        this.#unitOf(it) === unit &&
        this.#isOwed(it) &&
        !this.#is(it, 'compensationCompleted', 'compensationFailed'),
    );

  #checkUndone(unit: string) {
    assert.deepEqual(this.#leftToUndo(unit, unit), [], `${unit || 'the execution'} leaves steps undone`);
  }

  #undo({ step }: any) {
    const unit = this.#unitOf(step);
    assert(this.#isOwed(step) && this.#is(step, ...SETTLED), `${step} is undone twice, or without having run`);
    assert(this.#stopped(step), `${step} is undone for no reason`);
    assert(!this.held || unit !== '', `${step} is undone in an execution that is held`);
    const unsettled = [...this.starts.keys()].filter((it) => isUnder(it, unit) && !this.settled.has(it));
    assert.deepEqual(unsettled, [], `${step} is undone before all have settled`);

    // On each level, all that settled later is undone first, but for the items that an `each` undoes beside it.
    const order = [...this.settled.keys()];
    for (const inner of outwards(step).filter((it) => isUnder(it, unit) && it !== '')) {
      const around = this.nodes.get(parentOf(inner))!;
      const siblings = this.#childrenOf(parentOf(inner)).filter((it) => it !== inner);
      const left = siblings.filter((it) => this.#leftToUndo(it, unit).length > 0);
      const ahead = left.filter((it) => order.indexOf(it) > order.indexOf(inner));
      const begun = left.filter((it) =>
        [...this.undone].some((one) => this.#unitOf(one) === unit && (one === it || isUnder(one, it))),
      );
      const width = around.kind === 'each' ? around.maxConcurrent : 1;
      assert(new Set([...ahead, ...begun]).size < width, `${step} is undone out of turn`);
    }
    this.undone.add(step);
  }

  #call({ callback, step, context, beside, at }: any) {
    const node: any = this.nodes.get(step);
    const undoing = callback === 'compensate';
    assert(
      this.#is(step, undoing ? 'compensationStarted' : 'stepStarted'),
      `${step}.${callback} is called out of turn`,
    );
    assert(context.idempotencyKey.endsWith(`/${step}${undoing ? '/compensate' : ''}`), `${step} has the wrong key`);
    const saga = outwards(parentOf(step)).find((outer) => !this.#hasMembers(outer))!;
    if (node.rate && ['execute', 'compensate', 'check'].includes(callback)) {
      assert(at >= (this.rated.at(-RATE.count) ?? -Infinity) + RATE.per, `${step}.${callback} breaks its rate`);
      this.rated.push(at);
    }
    const known = this.inputs.get(saga) ?? context.input;
    assert.equal(context.input, known, `the input of ${step} has changed`);
    this.inputs.set(saga, known);
    if (callback !== 'execute' && !undoing) return;

    const [key, { attempt }] = [`${step}.${callback}`, context];
    const before = this.attempts.get(key) ?? 0;
    assert(attempt === before + 1 || (this.interrupted && attempt === before), `${key} has attempt ${attempt}`);
    const retry = (undoing ? node.compensateConfig?.retry : undefined) ?? node.retry;
    assert(attempt <= 1 + (retry?.count ?? 0), `${key} is retried too often`);
    this.attempts.set(key, attempt);
    if (!undoing)
      return assert(this.interrupted || attempt === 1 || !this.#stopped(step), `${key} is retried after a halt`);

    const settling = this.settled.get(step);
    const certain = settling.type === 'stepCompleted' ? settling.output : this.results.get(step);
    if (settling.type === 'stepCompleted' || !this.interrupted)
      assert.equal(context.output, certain, `${key} lacks its output`);
    const unit = this.#unitOf(step);
    const why = this.winners.has(unit)
      ? `Stopped because "${this.winners.get(unit)}" won`
      : (this.halted.get(unit).error?.message ?? 'The execution was cancelled');
    assert.equal(context.error.message, why, `${key} has the wrong error`);
    const abandoned = this.damage.filter((it) => it.abandoned).map((it) => it.step);
    const forward = beside.filter((it: any) => it.callback !== 'compensate' && isUnder(it.step, this.#unitOf(step)));
    assert(this.interrupted || forward.every((it: any) => abandoned.includes(it.step)), `${key} runs beside a step`);
  }

  /** How it had to end: a status, or the reason to be stuck. */
  verdict() {
    const { ending } = this;
    const cause = this.halted.get('');
    assert(ending, 'it has not ended');
    assert.deepEqual(
      [...this.starts.keys()].filter((it) => !this.settled.has(it)),
      [],
      'nodes have not settled',
    );
    if (cause && !this.forwardOnly && !this.held) this.#checkUndone('');

    let expected = 'completed';
    if (cause) expected = cause.type === 'cancelRequested' ? 'cancelled' : 'failed';
    if (this.held) expected = 'held';
    if (cause && this.forwardOnly) expected = 'irreversible';
    if (this.damage.length > 0) expected = this.damage.some((it) => it.abandoned) ? 'abandoned' : 'compensationFailed';
    assert.equal(ending.reason ?? ending.type, expected);
    if (expected === 'failed') assert.equal(ending.error.message, cause.error.message);
    return expected;
  }
}

/**
 * Throws unless `story` is one that an execution of `tree` may have, from its first record to its ending.
 * It may hold events or stored records, and the calls of a `Stage` among them.
 */
export function judge(tree: Tree, story: readonly any[], { interrupted = false, slack = 0 } = {}) {
  const court = new Judge(tree, interrupted, slack);
  let heard = 0;
  try {
    for (; heard < story.length; heard++) court.hear(story[heard]);
    const verdict = court.verdict();
    const { tolerated, winners, held } = court;
    return { verdict, outputs: verdict === 'completed' ? court.outputsOf('') : undefined, tolerated, winners, held };
  } catch (cause) {
    const lineOf = ({ at = '', type, callback = '', step = '', branch = '', error }: any) =>
      `${at}\t${type} ${callback} ${step}${branch} ${error?.message ?? ''}`;
    const lines = story.slice(0, heard + 1).filter(({ type }) => type !== 'stepProgress');
    throw new Error(`${(cause as Error).message}\n${lines.map(lineOf).join('\n')}`, { cause });
  }
}
