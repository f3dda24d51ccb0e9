// The page's end of its messages with the extension.
import type { Advice, PageContract, PageState, ToHost, ToPage } from './contract';

const editor = acquireVsCodeApi();
const calls = new Map<number, { resolve: (value: unknown) => void; reject: (error: ActionError) => void }>();
let lastCall = 0;

/** With no problem, the person has cancelled. */
export class ActionError extends Error {
  constructor(readonly problem: Advice | undefined) {
    super(problem?.text);
  }
}

export const post = (message: ToHost): void => editor.postMessage(message);

export const callHost = (action: string, input: unknown, draftKey?: string): Promise<unknown> =>
  new Promise((resolve, reject) => {
    calls.set(++lastCall, { resolve, reject });
    post({ type: 'call', id: lastCall, action, input, draftKey });
  });

export function listen<Page extends PageContract>(show: (state: PageState<Page>) => void): void {
  addEventListener('message', ({ data: message }: MessageEvent<ToPage<Page>>) => {
    if (message.type === 'show') {
      editor.setState({ address: message.state.address });
      show(message.state);
    } else if (message.type === 'answer') {
      const call = calls.get(message.id);
      calls.delete(message.id);
      if (message.problem ?? message.isCancelled) call?.reject(new ActionError(message.problem));
      else call?.resolve(message.value);
    } else document.querySelector('form')?.requestSubmit();
  });
  post({ type: 'ready' });
}
