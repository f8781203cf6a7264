import { defineSaga } from 'rxjs-juggle';
import { create, remove } from './cloud.js';

export const signUp = defineSaga('signUp')
  .input<string>()
  .step('database', {
    execute: ({ input, signal }) => create(`${input}-db`, signal),
    compensate: ({ input }) => remove(`${input}-db`),
  })
  .step('site', {
    execute: ({ input, signal }) => create(`${input}-site`, signal),
    compensate: ({ input }) => remove(`${input}-site`),
  });
