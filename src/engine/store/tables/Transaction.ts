import type { MayBeClear, StoreChange } from '../Store.js';
import { type Entry, isReady } from './Entry.js';
import type { Rows, Tables } from './schema.js';
import type { Search } from './search.js';
import type { Operation } from './Table.js';

type NumberRow = Rows['numbers'];

/** What a store gives to one transaction. */
export interface Storage {
  readonly tables: Tables;
  readonly search: Search;
  readonly now: number;
  /** The time for leases, where a store has a clock that is never set. Default: `now`. */
  readonly steadyNow?: number;
}

/** Calls of a store that are stored together. It reads each setting once, and collects the hints that they owe. */
export class Transaction {
  readonly tables: Tables;
  readonly search: Search;
  readonly now: number;
  readonly steadyNow: number;
  /** To be given once it has committed. */
  readonly hints: StoreChange[] = [];

  readonly #limits = new Map<string, Rows['limits'] | undefined>();
  readonly #numbers = new Map<NumberRow['name'], NumberRow | undefined>();
  #subscriptions: Rows['subscriptions'][] | undefined;
  #hasHintedClaimable = false;

  constructor({ tables, search, now, steadyNow = now }: Storage) {
    this.tables = tables;
    this.search = search;
    this.now = now;
    this.steadyNow = steadyNow;
  }

  /** Stores an entry, and tells workers if that leaves it free to be claimed. */
  save(entry: Entry, before: Entry): void {
    this.tables.executions.put(entry, before);
    if (isReady(entry) && !isReady(before)) this.hintClaimable();
  }

  hintClaimable(): void {
    if (!this.#hasHintedClaimable) this.hints.push({ type: 'claimable' });
    this.#hasHintedClaimable = true;
  }

  *limitOf(saga: string): Operation<Rows['limits'] | undefined> {
    if (!this.#limits.has(saga)) this.#limits.set(saga, yield* this.tables.limits.get(saga));
    return this.#limits.get(saga);
  }

  *isPaused(saga: string): Operation<boolean> {
    return (yield* this.limitOf(saga))?.paused ?? false;
  }

  *subscriptions(): Operation<readonly Rows['subscriptions'][]> {
    return (this.#subscriptions ??= yield* this.tables.subscriptions.scan('key'));
  }

  /** Follows a change of the limits or the subscriptions. */
  forgetSettings(): void {
    this.#limits.clear();
    this.#subscriptions = undefined;
  }

  /** Whether this holds values in the clear, while the store takes only sealed ones. */
  *isUnsealed({ clear }: MayBeClear): Operation<boolean> {
    return clear === true && (yield* this.#number('sealed'))?.value === 1;
  }

  /** The next number of a kind. None is given twice. */
  *takeNumber(name: NumberRow['name']): Operation<number> {
    const next = ((yield* this.#number(name))?.value ?? 0) + 1;
    yield* this.setNumber(name, next);
    return next;
  }

  *setNumber(name: NumberRow['name'], value: number): Operation<void> {
    this.tables.numbers.put({ name, value }, yield* this.#number(name));
    this.#numbers.set(name, { name, value });
  }

  *#number(name: NumberRow['name']): Operation<NumberRow | undefined> {
    if (!this.#numbers.has(name)) this.#numbers.set(name, yield* this.tables.numbers.get(name));
    return this.#numbers.get(name);
  }
}
