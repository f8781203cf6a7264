import { isObject } from '../../../operators/support/check.js';

const SQLSTATE = { lockNotAvailable: '55P03' };
const SQLSTATE_CLASS = { dataException: '22', integrityViolation: '23', limitExceeded: '54' };

/** Whether a statement gave up waiting for a lock. */
export function isLockTimeout(error: unknown): boolean {
  return isObject(error) && error.code === SQLSTATE.lockNotAvailable;
}

/** Whether the server refused a value, as opposed to being out of reach or out of order. */
export function isDataError(error: unknown): boolean {
  return isObject(error) && Object.values(SQLSTATE_CLASS).includes(String(error.code).slice(0, 2));
}

/** How writes are joined. A group that hangs, on a lock or a dead connection, soon stops holding up the others. */
export const GROUP_SETTINGS = { blamesOneWrite: isDataError, patience: 200 };
