import { useState } from 'preact/hooks';
import type { Answer, Problem } from './api.js';

/** A request that changes something, and what the server has said of it. Nothing else is taken for its result. */
export interface Sending {
  readonly isBusy: boolean;
  /** Why the last try gave nothing. Unless it is a refusal, the request may have been stored. */
  readonly problem?: Problem;
  /** Calls `onDone` if the server accepts it. */
  readonly send: <T>(call: Promise<Answer<T>>, onDone: (data: T) => void) => void;
}

export function useSend(): Sending {
  const [state, setState] = useState<Omit<Sending, 'send'>>({ isBusy: false });
  const send: Sending['send'] = (call, onDone) => {
    setState({ isBusy: true });
    void call.then(({ data, problem }) => {
      if (problem) setState({ isBusy: false, problem });
      else onDone(data);
    });
  };
  return { ...state, send };
}

/** Makes a request safe to repeat. `crypto.randomUUID` is missing on a page that came over plain HTTP. */
export function newKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
