import { asyncScheduler } from 'rxjs';
import type { ExecutionStep } from '../../operators/saga/events/Execution.js';
import type { Insight } from '../engine/context/insight.js';
import { BUDGET, Pacer } from '../engine/context/Pacer.js';
import type { DurableExecution, ExecutionSummary } from '../engine/contract/DurableExecution.js';
import type { Engine } from '../engine/contract/Engine.js';
import { UndecodableError } from '../engine/encoding/UndecodableError.js';
import { type Caller, hasSameAccess } from './access.js';
import type { ApiConfig, Report } from './Api.js';
import type { ExecutionBody, StepBody, SummaryBody } from './views/bodies.js';
import { type Disclosed, toDisclosed } from './views/disclosed.js';
import { type Background, executionView, stepView, summaryView } from './views/execution.js';

/** How many executions of one page are read at a time, which leaves a pool's other connections to the workers. */
const CONCURRENT_READS = 4;
/** The characters of JSON beyond which a page of several executions ends early. */
const MAX_PAGE_LENGTH = 4 * 1024 * 1024;

/** The one place that asks `present`, and that decides what of an execution leaves the server. */
export interface Presenter {
  readonly whole: (execution: DurableExecution, caller: Caller) => Promise<ExecutionBody>;
  /** As many of the first summaries as fit on a page, and at least one. */
  readonly fitting: (summaries: readonly ExecutionSummary[], caller: Caller) => Promise<SummaryBody[]>;
  /** Some nodes of an execution, each with its own children. */
  readonly steps: (execution: DurableExecution, steps: readonly ExecutionStep[], caller: Caller) => Promise<StepBody[]>;
}

export function createPresenter(
  engine: Engine,
  insight: Insight,
  present: ApiConfig['present'],
  report: Report,
): Presenter {
  const pacer = new Pacer(asyncScheduler);

  async function disclose(execution: DurableExecution, { request }: Caller): Promise<Disclosed> {
    try {
      const presented = (await present?.(execution, request)) ?? undefined;
      // One change wakes all its streams at once. In turns, their large values do not hold up the event loop.
      return presented === undefined ? {} : await pacer.run(BUDGET, async () => toDisclosed(presented));
    } catch (error) {
      report(error, request);
      return {};
    }
  }

  async function listedView(listed: ExecutionSummary, caller: Caller): Promise<SummaryBody> {
    const execution =
      present &&
      (await engine.get(listed.id).catch((error: unknown) => {
        // One execution whose key this server lacks must not take the whole page with it.
        if (!(error instanceof UndecodableError)) throw error;
        report(error, caller.request);
      }));
    return summaryView(listed, execution && hasSameAccess(listed, execution) ? await disclose(execution, caller) : {});
  }

  async function backgroundOf(execution: DurableExecution, caller: Caller): Promise<Background> {
    return { ...(await disclose(execution, caller)), plan: insight.planOf(execution) };
  }

  return {
    async steps(execution, steps, caller) {
      const background = await backgroundOf(execution, caller);
      return steps.map((step) => stepView(step, background));
    },

    async whole(execution, caller) {
      return executionView(execution, await backgroundOf(execution, caller), caller);
    },

    async fitting(summaries, caller) {
      const views: SummaryBody[] = [];
      let length = 0;
      while (views.length < summaries.length) {
        const batch = summaries.slice(views.length, views.length + CONCURRENT_READS);
        for (const view of await Promise.all(batch.map((listed) => listedView(listed, caller)))) {
          length += JSON.stringify(view).length;
          if (length > MAX_PAGE_LENGTH && views.length > 0) return views;
          views.push(view);
        }
      }
      return views;
    },
  };
}
