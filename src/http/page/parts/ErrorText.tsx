import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ErrorBody } from '../../views/bodies.js';

/** What is shown of a long message until it is unfolded. */
const FOLDED = { lines: 4, characters: 300 };
const FEW_ERRORS = 3;

/** An error, with the errors that it aggregates or else its cause. The server may have sent only its name. */
export function ErrorText({ of: { name, message, code, cause, errors } }: { of: ErrorBody }): VNode {
  const [isWhole, setWhole] = useState(false);
  const inner = errors ?? (cause ? [cause] : []);
  const beginning = message?.slice(0, FOLDED.characters).split('\n', FOLDED.lines).join('\n');
  const isCut = beginning !== message;
  return (
    <div class="error">
      <strong>{code === undefined ? name : `${name} (${code})`}</strong>{' '}
      {(isCut && !isWhole ? `${beginning}…` : message) ?? <em>The server does not share its message.</em>}
      {inner.slice(0, isWhole ? undefined : FEW_ERRORS).map((error) => (
        <ErrorText of={error} />
      ))}
      {(isCut || inner.length > FEW_ERRORS) && (
        <button class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Fold the error' : 'Show the whole error'}
        </button>
      )}
    </div>
  );
}
