import { isObject } from './check.js';

/**
 * Makes `instanceof` know an error of this class from any copy of the package, as where it is installed twice. Another
 * library's error of the same name is never taken for it.
 */
export function brand(errorClass: new (...args: never) => Error, name: string): void {
  const mark = Symbol.for(`rxjs-juggle.${name}`);
  Object.defineProperty(errorClass.prototype, mark, { value: true });
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: object, error: unknown): boolean {
      // A subclass inherits this function, and must not claim all the errors of its parent.
      return this === errorClass ? isObject(error) && mark in error : Object[Symbol.hasInstance].call(this, error);
    },
  });
}
