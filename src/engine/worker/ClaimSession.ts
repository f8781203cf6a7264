import { definitionChange } from '../../../operators/saga/decisions/definitionChange.js';
import type { Plan } from '../../../operators/saga/definition/Plan.js';
import type { StuckReason } from '../../../operators/saga/events/Execution.js';
import type { SagaEvent } from '../../../operators/saga/events/SagaEvent.js';
import type { AskRate } from '../../../operators/saga/interpreter/Host.js';
import { Interpreter, type InterpreterOptions } from '../../../operators/saga/interpreter/Interpreter.js';
import { Pace } from '../../../operators/saga/interpreter/Pace.js';
import { ActionLoop } from '../../../operators/support/ActionLoop.js';
import { describeError } from '../../../operators/support/check.js';
import type { EngineContext } from '../context/EngineContext.js';
import { traceClaim } from '../context/telemetry.js';
import { isLarge, withLazy, withValue } from '../encoding/shownValues.js';
import { decodeValue } from '../encoding/valueEncoding.js';
import { amendment } from '../log/amend.js';
import type { Replayed } from '../log/replay.js';
import { fromStoredSummary } from '../log/views.js';
import { hasPart } from '../store/storeParts.js';
import type { ClaimKeeper } from './ClaimKeeper.js';
import { ClaimWriter } from './ClaimWriter.js';
import type { HeldClaim } from './HeldClaim.js';
import { holds } from './holds.js';
import { LONGEST_UNPARKED_WAIT, park, recall, type Rest, restOf } from './parking.js';

/** After this many takeovers with no progress, an execution is not run again until someone resumes it. */
const CRASH_LOOP_TAKEOVERS = 5;

/** What the sessions of one worker share. */
export interface Workplace {
  readonly context: EngineContext;
  readonly keeper: ClaimKeeper;
  readonly pace: Pace;
  readonly askRate: AskRate;
  readonly emit: (event: SagaEvent) => void;
}

/** Runs one claimed execution until it ends, parks or is suspended, with the store as its interpreter's log. */
export class ClaimSession {
  readonly #workplace: Workplace;
  readonly #held: HeldClaim;
  readonly #writer: ClaimWriter;

  constructor(workplace: Workplace, held: HeldClaim) {
    this.#workplace = workplace;
    this.#held = held;
    this.#writer = new ClaimWriter(workplace.context, workplace.keeper, held);
  }

  async run(): Promise<void> {
    const { context, keeper } = this.#workplace;
    const held = this.#held;
    try {
      keeper.loseIfExpired(held);
      const rest = held.lost ? undefined : await this.#runOrRefuse();
      const parked = rest && !held.lost && (await park(context, keeper, held, rest));
      if (this.#writer.releasable && !parked) await keeper.release([held]);
    } finally {
      keeper.forget(held);
    }
  }

  async #runOrRefuse(): Promise<Rest | void> {
    const { context, keeper } = this.#workplace;
    const held = this.#held;
    const plan = context.catalog.find(held.claim.saga, held.claim.version);
    const log = await keeper.openLog(held);
    if (!log || held.suspended) return;
    if (log instanceof Error) return this.#declareStuck(log, 'unreadable', log.message);

    const misfit = definitionChange(plan, log.state);
    if (misfit) return this.#declareStuck(log, 'definitionChanged', `Saga "${plan.name}" has changed: ${misfit}`);
    if (held.suspicion >= CRASH_LOOP_TAKEOVERS) {
      const why = `${held.suspicion} workers in a row died or stalled at the same point`;
      return this.#declareStuck(log, 'crashLoop', why);
    }

    const rest = await this.#interpret(plan, log);
    if (!held.refusal) return rest;
    const why = `The store keeps refusing its next write: ${describeError(held.refusal.error)}`;
    return this.#declareStuck({ ...log, state: this.#writer.stored ?? log.state }, 'unwritable', why);
  }

  #interpret(plan: Plan, log: Replayed): Promise<Rest | undefined> {
    const { context, pace } = this.#workplace;
    const { state, input, scheduledAt, run } = log;
    const held = this.#held;
    const address = { saga: plan.name, executionId: held.id, input: isLarge(input) ? undefined : decodeValue(input) };
    const emit = (event: SagaEvent): void =>
      this.#workplace.emit(isLarge(input) ? withValue(event, 'input', input) : event);
    const loop = new ActionLoop();
    const trace = traceClaim(context, held.claim, log);

    return new Promise((resolve) => {
      const options: InterpreterOptions = {
        plan,
        ...address,
        ...this.#writer.open(plan, log),
        keyPrefix: run === undefined ? held.id : `${held.id}/${run}`,
        submission: scheduledAt === undefined ? undefined : { scheduledAt },
        holds: (fact) => !interpreter.cancelled && holds(plan, interpreter.state, fact),
        askRate: this.#workplace.askRate,
        scheduler: context.scheduler,
        loop,
        pace,
        emit,
        putOff: (event, key, make) => this.#writer.hasLargeOutput && withLazy(event, key, make),
        longestWait: hasPart(context.store, 'parking') ? LONGEST_UNPARKED_WAIT : undefined,
        stopped: (idleUntil) => {
          trace?.end();
          resolve(restOf(interpreter, held, idleUntil));
        },
      };
      const interpreter: Interpreter = new Interpreter(options, state);
      interpreter.trace = trace;

      loop.run(() => {
        recall(interpreter, held.claim.memo);
        held.attach(interpreter);
        interpreter.start(input);
        if (held.claim.seq > 1) return;
        emit({ type: 'queued', ...address, at: state.createdAt, percent: 0, version: plan.version, ...plan.outline });
      });
    });
  }

  async #declareStuck(log: Replayed | Error, reason: StuckReason, message: string): Promise<void> {
    const { context, emit } = this.#workplace;
    const { claim } = this.#held;
    const at = context.scheduler.now();
    const ending = { type: 'stuck', reason, error: new AggregateError([], message) } as const;
    if ((await this.#writer.append(amendment(claim, log, [ending], at))) !== 'ok') return;
    const input = log instanceof Error ? undefined : decodeValue(log.input);
    const { percent } = fromStoredSummary(claim.summary);
    emit({ ...ending, saga: claim.saga, executionId: claim.id, input, at, percent });
  }
}
