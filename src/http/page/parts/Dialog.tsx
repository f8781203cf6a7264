import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { explain, isRefusal, type Problem } from '../data/api.js';

interface Props {
  title: string;
  consequence: ComponentChildren;
  /** Gives the button its colour. */
  action: string;
  /** The button's text. With none there is nothing to confirm, and the dialog can only be closed. */
  confirm: string | false;
  /** While a request is under way the dialog stays, so that its answer has a place. */
  isBusy?: boolean;
  /** The text of the button that closes it. */
  leave?: string;
  fault?: ComponentChildren;
  onConfirm: () => void;
  onClose: () => void;
  children?: ComponentChildren;
}

/** Asks before something is changed. It never closes by itself, since that would look like a success. */
export function Dialog(props: Props): VNode {
  const { title, consequence, action, confirm, isBusy = false, fault, onConfirm, onClose, children } = props;
  const { leave = confirm && !fault ? 'Leave it' : 'Close' } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it gives the focus back.
    return () => element?.close();
  }, []);

  const submit = (event: Event): void => {
    event.preventDefault();
    if (confirm && !isBusy) onConfirm();
  };
  const askToClose = (event: Event): void => {
    event.preventDefault();
    if (!isBusy) onClose();
  };
  // A browser lets no page refuse a second Escape.
  const reopen = (): void => {
    if (dialog.current?.isConnected) dialog.current.showModal();
  };

  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      aria-describedby="consequence"
      onCancel={askToClose}
      onClose={reopen}
    >
      <form onSubmit={submit}>
        <h2 id="question">{title}</h2>
        <p id="consequence">{consequence}</p>
        {children}
        <p class="fault" role="alert">
          {fault}
        </p>
        <div class="buttons">
          <button class="button" type="button" aria-disabled={isBusy || undefined} onClick={askToClose}>
            {leave}
          </button>
          {confirm && (
            <button class="button strong" data-action={action} aria-disabled={isBusy || undefined}>
              {isBusy ? 'Sending…' : confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

/** What is known of a request that had this problem. */
export function faultOf(problem: Problem | undefined): string | undefined {
  if (!problem) return undefined;
  if (problem.status === 401) return `It was refused. ${explain(problem)} Sign in in another tab, and send it again.`;
  if (isRefusal(problem)) return `It was refused. ${explain(problem)}`;
  return `The result is unknown. ${explain(problem)} It may have arrived. Send it again to find out.`;
}
