import { encodeError, type StoredError } from '../../engine/encoding/storedError.js';
import type { ErrorBody } from './bodies.js';

/** Anything that was thrown, as it is sent. It has no stack. */
export function errorView(thrown: unknown): ErrorBody {
  return bodyOf(encodeError(thrown));
}

function bodyOf({ name, message, code, errors, cause }: StoredError): ErrorBody {
  return { name, message, code, errors: errors?.map(bodyOf), cause: cause && bodyOf(cause) };
}
