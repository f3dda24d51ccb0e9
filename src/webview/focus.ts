let deferred: HTMLElement | undefined;

window.addEventListener('focus', () => {
  deferred?.focus({ preventScroll: true });
  deferred = undefined;
});

/**
 * For a focus that follows a load or an answer. The person may be typing elsewhere by then, and `focus()` would take their keys even
 * into a hidden page. So it waits until the editor gives the page the focus.
 */
export function focusWhenActive(element: HTMLElement | null | undefined): void {
  if (!element) return;
  element.scrollIntoView({ block: 'nearest' });
  if (document.hasFocus()) element.focus({ preventScroll: true });
  else deferred = element;
}
