import type { Operation } from '../engine/store/tables/Table.js';

/** Waits for a request's next result. */
export function* resultOf<T>(request: IDBRequest<T>): Operation<T> {
  yield request;
  return request.result;
}

/** Runs an operation as the whole of a transaction, and answers once that has committed. */
export function run<T>(transaction: IDBTransaction, operation: Operation<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const goOn = (): void => {
      try {
        const { done, value } = operation.next();
        if (done) transaction.addEventListener('complete', () => resolve(value));
        else (value as IDBRequest).addEventListener('success', goOn, { once: true });
      } catch (error) {
        reject(error);
        // Left alone, it would commit what was written before the error.
        transaction.abort();
      }
    };
    // A request that fails aborts its transaction. So does a full quota, at the commit.
    transaction.addEventListener('abort', () => reject(transaction.error ?? new Error('The transaction was aborted')));
    goOn();
  });
}
