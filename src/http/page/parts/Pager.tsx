import type { VNode } from 'preact';
import { linkTo, type Route } from '../route.js';

interface Props {
  /** Where each link leads, by its text. */
  links: Record<string, Route | false | undefined>;
}

/** A page is read from its top, by the keyboard too. */
function goToTop(): void {
  scrollTo(0, 0);
  document.querySelector('h1')?.focus({ preventScroll: true });
}

export function Pager({ links }: Props): VNode {
  // At either end a link stays, disabled, so that the other does not move.
  return (
    <nav class="pager" aria-label="Pages">
      {Object.entries(links).map(([text, to]) => (
        <a
          class="button"
          href={to ? linkTo(to) : location.hash || '#/'}
          aria-disabled={!to || undefined}
          onClick={to ? goToTop : undefined}
        >
          {text}
        </a>
      ))}
    </nav>
  );
}
