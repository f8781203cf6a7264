import { of } from 'rxjs';
import { defineSaga, runSaga, toExecutions } from 'rxjs-juggle';
import { describe, expect, it } from 'vitest';

function snapshotsOf(saga: any, input?: unknown) {
  const snapshots: any[] = [];
  of(input)
    .pipe(runSaga(saga), toExecutions({ serializable: true }))
    .subscribe((snapshot) => snapshots.push(deepFreeze(snapshot)));
  return snapshots;
}

/** As NgRx's runtime checks: it refuses what is not plain, and freezes the rest. */
function deepFreeze(value: any): any {
  if (value === null || ['undefined', 'number', 'boolean', 'string'].includes(typeof value)) return value;
  expect([Object.prototype, Array.prototype]).toContain(Object.getPrototypeOf(value));
  Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}

const thrower = (error: unknown) => () => {
  throw error;
};

describe('toExecutions({ serializable: true })', () => {
  it('gives errors as plain objects, with their causes and own fields', () => {
    const declined = Object.assign(new RangeError('declined', { cause: new Error('no funds') }), { status: 402 });
    const saga = defineSaga('pay').step('charge', {
      execute: thrower(declined),
      compensate: thrower(new Error('down')),
    });

    const { status, error, steps } = snapshotsOf(saga).at(-1);

    const plain = { name: 'RangeError', message: 'declined', status: 402, cause: { message: 'no funds' } };
    expect(status).toBe('stuck');
    expect(error).toMatchObject({ name: 'AggregateError', errors: [plain, { message: 'down' }] });
    expect(steps[0]).toMatchObject({ error: plain, compensationError: { name: 'Error', message: 'down' } });
  });

  it('makes inputs and outputs plain, whatever they hold', () => {
    class Cart {
      items = new Set(['tea']);
      prices = new Map([['tea', 10n]]);
      self = this;
      clear = () => {};
    }
    const saga = defineSaga('pay').step('at', { execute: () => new Date(0) });

    const { input, outputs } = snapshotsOf(saga, new Cart()).at(-1);

    expect(input).toEqual({ items: ['tea'], prices: [['tea', '10']] });
    expect(outputs).toEqual({ at: '1970-01-01T00:00:00.000Z' });
  });

  it('shares nothing with the running saga, which a frozen snapshot would break', () => {
    const saga = defineSaga('collect')
      .step('list', { execute: (): number[] => [] })
      .step('add', { execute: ({ outputs }) => outputs.list.push(1) });

    expect(snapshotsOf(saga).at(-1)).toMatchObject({ status: 'completed', outputs: { list: [1] } });
  });

  it('lists the steps of a large saga at once', () => {
    const item = defineSaga('item').step('a', { execute: () => {} });
    const saga = defineSaga('many').each('all', { saga: item, items: () => Array(65).fill(0) });
    let last: any;
    of(0)
      .pipe(runSaga(saga), toExecutions({ serializable: true }))
      .subscribe((snapshot) => (last = snapshot));

    expect(Object.getOwnPropertyDescriptor(last, 'steps')!.value[0].children).toHaveLength(65);
  });

  it('refuses an option that is no boolean', () => {
    expect(() => toExecutions({ serializable: 'yes' as any })).toThrow('toExecutions: serializable must be');
  });
});
