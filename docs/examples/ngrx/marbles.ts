import assert from 'node:assert/strict';
import { distinctUntilChanged, map } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { checkOut, type ShopAction } from './effects.js';

export function testDeclinedCard() {
  new TestScheduler(assert.deepEqual).run(({ cold, hot, expectObservable, expectSubscriptions }) => {
    const [ok, declined, release] = [cold('-(o|)'), cold('-----#'), cold('--(o|)')];
    const api = {
      hold: () => ok,
      charge: () => declined,
      refund: () => ok,
      release: () => release,
      setQuantity: () => ok,
    };
    const click: ShopAction = { type: '[Cart] Check out', cart: { items: ['tea'], total: 500 } };

    const statuses = checkOut(hot('-c-c', { c: click }), api).pipe(
      map(({ execution }) => execution.status),
      distinctUntilChanged(),
    );

    const names = { p: 'pending', r: 'running', c: 'compensating', f: 'failed' };
    expectObservable(statuses).toBe('                -(pr)--c--f', names);
    expectSubscriptions(release.subscriptions).toBe('--------^-!');
  });
}
