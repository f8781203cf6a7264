// zone.js patches the globals for good, so these tests need a process of their own.
import 'zone.js/node';
import 'zone.js/testing';
import { AsyncLocalStorage } from 'node:async_hooks';
import { defer, NEVER, of, Subject, tap, VirtualTimeScheduler } from 'rxjs';
import { createLimiter, defineSaga, processTasks, runSaga, withLimiter } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';
import { backlog, inTurn, raise } from '../support/timeline.js';

const { Zone } = globalThis as any;
const { fakeAsync, tick } = Zone[Zone.__symbol__('fakeAsyncTest')];
const inFakeAsync = (body: () => void) => Zone.root.fork(new Zone.ProxyZoneSpec()).run(fakeAsync(body));
const angular = Zone.root.fork({ name: 'angular' });

describe('a callback runs in its own zone', () => {
  it('when its call through a limiter was queued behind one outside it', () =>
    inFakeAsync(() => {
      const limiter = createLimiter({ maxConcurrent: 1 });
      const storage = new AsyncLocalStorage<string>();
      const first = new Subject<void>();
      const seen: unknown[] = [];
      const call = defer(() => of(seen.push(Zone.current.name, storage.getStore()))).pipe(withLimiter(limiter));
      first.pipe(withLimiter(limiter)).subscribe();
      angular.run(() => storage.run('mine', () => call.subscribe()));
      first.complete();
      tick(0);
      expect(seen).toEqual(['angular', 'mine']);
    }));

  it('when a wake, the end of another task and a retry come from outside it', () => {
    const [wakes, first, retry] = [new Subject<void>(), new Subject<void>(), new Subject<void>()];
    const zones = new Set<string>();
    const work = inTurn<unknown>(
      () => first,
      () => raise('no'),
      () => 'done',
    );
    const process = () => (zones.add(Zone.current.name), work());
    const completed: unknown[] = [];
    // On a real clock, a slow machine makes the processor yield midway.
    const scheduler = new VirtualTimeScheduler();
    const config = { pull: backlog('ab'), process, maxConcurrent: 1, retry: { delay: () => retry }, scheduler };
    angular.run(() =>
      wakes.pipe(processTasks(config)).subscribe((event) => {
        zones.add(Zone.current.name);
        if (event.type === 'taskCompleted') completed.push(event.task);
      }),
    );
    wakes.next();
    first.complete();
    retry.next();
    wakes.complete();
    expect({ completed, zones: [...zones] }).toEqual({ completed: ['a', 'b'], zones: ['angular'] });
  });

  it('when its execution was queued behind one outside it', () => {
    const [inputs, first] = [new Subject<void>(), new Subject<void>()];
    const zones: string[] = [];
    const saga = defineSaga('s').step('a', { execute: () => (zones.push(Zone.current.name), first) });
    inputs.pipe(runSaga(saga)).subscribe();
    inputs.next();
    angular.run(() => inputs.next());
    first.complete();
    expect(zones).toEqual(['<root>', 'angular']);
  });
});

describe('under fakeAsync', () => {
  const rate = { count: 1, per: 1_000 };
  const startsOfThree = (limiter = createLimiter({ maxConcurrent: Infinity, rate })) => {
    const began = Date.now();
    const starts: number[] = [];
    const call = of(0).pipe(tap(() => starts.push(Date.now() - began)));
    for (let count = 0; count < 3; count++) call.pipe(withLimiter(limiter)).subscribe();
    tick(60_000);
    return starts;
  };

  it('a rate follows tick', () => inFakeAsync(() => expect(startsOfThree()).toEqual([0, 1_000, 2_000])));

  it('so does the rate of a limiter that was made outside it', () => {
    const limiter = createLimiter({ maxConcurrent: Infinity, rate });
    inFakeAsync(() => expect(startsOfThree(limiter)).toEqual([0, 1_000, 2_000]));
  });

  it('a period, a timeout and a retry delay follow tick', () =>
    inFakeAsync(() => {
      const began = Date.now();
      const starts: number[] = [];
      const pull = inTurn<string[]>(
        () => [],
        () => ['a'],
        () => [],
      );
      const process = () => (starts.push(Date.now() - began), NEVER);
      const config = { pull, process, maxConcurrent: 1, period: 100, timeout: 10, retry: { count: 1, delay: 5 } };
      const subscription = NEVER.pipe(processTasks(config)).subscribe();
      tick(1_000);
      subscription.unsubscribe();
      expect(starts).toEqual([100, 115]);
    }));
});
