import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { StepBody } from '../../views/bodies.js';
import { number } from '../parts/format.js';

const FEW = 10;

/** Names some nodes, within a sentence. */
export function Paths({ of: steps }: { of: readonly StepBody[] }): VNode {
  const [isWhole, setWhole] = useState(false);
  return (
    <>
      {steps.slice(0, isWhole ? undefined : FEW).map(({ path }, index) => [index > 0 && ', ', <code>{path}</code>])}
      {steps.length > FEW && [
        ' ',
        <button class="link" type="button" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show fewer' : `and ${number(steps.length - FEW)} more`}
        </button>,
      ]}
    </>
  );
}
