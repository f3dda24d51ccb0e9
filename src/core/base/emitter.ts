export class Emitter<Event = void> {
  private readonly listeners = new Set<(event: Event) => void>();

  readonly on = (listener: (event: Event) => void): { dispose: () => void } => {
    this.listeners.add(listener);
    return { dispose: () => void this.listeners.delete(listener) };
  };

  fire(event: Event): void {
    for (const listener of [...this.listeners]) listener(event);
  }
}

/** Runs `action` once, `delayMs` after the first of any number of requests. It never keeps a process alive. */
export function throttled(action: () => void, delayMs: number) {
  let timer: NodeJS.Timeout | undefined;
  const dispose = () => {
    clearTimeout(timer);
    timer = undefined;
  };
  const flush = () => {
    if (!timer) return;
    dispose();
    action();
  };
  return { request: () => void (timer ??= setTimeout(flush, delayMs).unref()), flush, dispose };
}
