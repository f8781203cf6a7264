import type { Store } from 'rxjs-juggle/engine';

export const operationsOf = (store: Store) =>
  Object.keys(store).filter((key) => typeof store[key] === 'function' && key !== 'retire');

/**
 * Names a call of a store by what it does: `append` or `park`, `signal` or `cancel`, `renew` or `release`, and `peek`
 * for a read that asks for no log. Any other has the name of its operation.
 */
export function nameOf(operation: string, [items, span]: any[]): string {
  if (operation === 'write' || operation === 'send') return items[0].type;
  if (operation === 'moveLeases') return span === undefined ? 'release' : 'renew';
  return operation === 'read' && items[0]?.limit === 0 ? 'peek' : operation;
}
