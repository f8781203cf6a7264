import { defineSaga } from 'rxjs-juggle';

export class OutOfCapacityError extends Error {}

export interface Cloud {
  create(name: string): Promise<void>;
  remove(name: string): Promise<void>;
  boot(name: string): Promise<void>;
}

export function defineProvision(cloud: Cloud) {
  const provision = defineSaga('provision', {
    onFailure: (error) => (error instanceof OutOfCapacityError ? 'rollBack' : 'hold'),
  })
    .input<string>()
    .step('create', { execute: ({ input }) => cloud.create(input), compensate: ({ input }) => cloud.remove(input) })
    .step('boot', { execute: ({ input }) => cloud.boot(input) });
  return provision;
}
