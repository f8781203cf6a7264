import type { PlannedStep } from '../definition/kinds/step.js';
import type { PlannedWait } from '../definition/Plan.js';
import type { Fact } from '../events/SagaEvent.js';
import type { Activity } from './Activity.js';
import type { Frame } from './Frame.js';
import type { Intent } from './Host.js';
import { PollActivity } from './PollActivity.js';
import { SleepActivity } from './SleepActivity.js';
import { StepActivity } from './StepActivity.js';
import { WaitForActivity } from './WaitForActivity.js';

const ACTIVITIES = { step: StepActivity, sleep: SleepActivity, poll: PollActivity, waitFor: WaitForActivity };

/** The activity that runs `node`. */
export function activityOf(frame: Frame, node: PlannedStep | PlannedWait): Activity {
  return new ACTIVITIES[node.kind](frame, node as never);
}

/** Starts `activity` once `facts` are stored. With none, the log already has it as under way. */
export function launch(frame: Frame, activity: Activity, facts: readonly Fact[]): void {
  frame.join(activity);
  frame.host.propose(new Launch(frame, activity, facts));
}

class Launch implements Intent {
  readonly facts: readonly Fact[];
  readonly unless: 'cancelled' | undefined;
  readonly #frame: Frame;
  readonly #activity: Activity;

  constructor(frame: Frame, activity: Activity, facts: readonly Fact[]) {
    this.facts = facts;
    this.unless = facts[0]?.type === 'stepStarted' ? 'cancelled' : undefined;
    this.#frame = frame;
    this.#activity = activity;
  }

  isWanted(): boolean {
    return !this.#overtaken && !this.#frame.host.suspended;
  }

  drop(): void {
    this.#frame.part(this.#activity, undefined, !this.#overtaken);
  }

  act(suspended: boolean): void {
    if (suspended) this.#frame.part(this.#activity, undefined, true);
    else this.#activity.start();
  }

  /** A new node does not start in a branch that has been halted meanwhile. */
  get #overtaken(): boolean {
    return this.unless !== undefined && this.#frame.halted;
  }
}
