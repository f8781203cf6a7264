import { defineSaga } from 'rxjs-juggle';
import { z } from 'zod';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

export interface Cloud {
  create(name: string): Promise<void>;
  remove(name: string): Promise<void>;
  hostIfReady(name: string): Promise<string | undefined>;
  register(host: string): Promise<void>;
}

export function defineProvision(cloud: Cloud) {
  const provision = defineSaga('provision')
    .input<string>()
    .step('create', { execute: ({ input }) => cloud.create(input), compensate: ({ input }) => cloud.remove(input) })
    .race('ready', (race) =>
      race
        .poll('polled', { check: ({ input }) => cloud.hostIfReady(input), every: MINUTE, deadline: 20 * MINUTE })
        .waitFor('webhook', { schema: z.object({ host: z.string() }) }),
    )
    .step('register', {
      execute: ({ outputs: { ready } }) => cloud.register(ready.name === 'webhook' ? ready.output.host : ready.output),
    });
  return provision;
}

export function defineExpense(mail: (text: string) => Promise<void>) {
  const reminder = defineSaga('reminder')
    .input<string>()
    .sleep('day', { due: DAY })
    .step('mail', { execute: ({ input }) => mail(`Please approve ${input}`) });

  const expense = defineSaga('expense').race('approval', (race) =>
    race
      .waitFor('given', { deadline: 7 * DAY })
      .repeat('reminders', { saga: reminder, next: ({ executionId }) => executionId }),
  );
  return expense;
}

export function defineSignUp(cloud: Cloud) {
  const provision = defineProvision(cloud);
  const signUp = defineSaga('signUp')
    .input<{ name: string; plan: 'free' | 'pro' }>()
    .switch(
      'plan',
      ({ input }) => input.plan,
      (cases) =>
        cases
          .step('free', { execute: () => cloud.register('shared.example') })
          .child('pro', { saga: provision, input: ({ input }) => input.name }),
    );
  return signUp;
}
