import type { VNode } from 'preact';
import type { SignalFormBody } from '../../views/bodies.js';
import { explain, isRefusal, pathOf } from '../data/api.js';
import { type Live, useLive } from '../data/useLive.js';
import { queryOf } from '../route.js';
import { signalPathsOf, type Subject } from './actions.js';
import { shapeOf } from './shapeOf.js';

interface Props {
  execution: Subject;
  path: string | undefined;
  onPath: (path: string) => void;
  /** Binds the box for the value. */
  typing: { value: string; onInput: (event: { currentTarget: HTMLTextAreaElement }) => void };
}

export function SignalFields({ execution, path, onPath, typing }: Props): VNode {
  const form = useLive<SignalFormBody>(!!path && `${pathOf(execution.id)}/signal${queryOf({ path })}`, {
    period: 60_000,
  });
  return (
    <>
      <label>
        Path
        <input required list="paths" value={path} onInput={({ currentTarget }) => onPath(currentTarget.value)} />
      </label>
      <datalist id="paths">
        {signalPathsOf(execution).map((it) => (
          <option value={it} />
        ))}
      </datalist>
      <label>
        Value, as JSON
        <textarea class="code" rows={4} autofocus spellcheck={false} aria-describedby="hint" {...typing} />
      </label>
      <p id="hint">
        <Hint {...form} />
      </p>
    </>
  );
}

function Hint({ data, problem }: Live<SignalFormBody>): VNode | null {
  if (!data) return problem && isRefusal(problem) ? <>{explain(problem)}</> : null;
  if (!data.checked) return <>This wait takes any value, or none. Text needs double quotes.</>;
  if (!data.schema) return <>This wait has a schema that cannot be shown. If it refuses the value, it says why.</>;
  return (
    <>
      This wait takes <code>{shapeOf(data.schema)}</code>
    </>
  );
}
