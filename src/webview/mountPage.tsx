import { render, type ComponentType } from 'preact';
import { useState } from 'preact/hooks';
import './base.css';
import { callHost, listen, post } from './channel';
import { Notice } from './components/Notice';
import type { PageContract, PageState } from './contract';

export interface PageProps<Page extends PageContract> {
  address: Page['address'];
  model: Page['model'];
  /** Whether a notice above the page says why the model is out of date. */
  hasProblem: boolean;
  /** It outlives the page, the window and the hub. Undefined discards it. */
  draft: Page['draft'] | undefined;
  setDraft: (draft: Page['draft'] | undefined) => void;
  /** Shows another address, and keeps the state of the components. */
  go: (address: Page['address']) => void;
  /** Runs one of the host's actions. Wrap it in `useAction`. */
  call: <Name extends keyof Page['actions'] & string>(
    action: Name,
    ...input: Parameters<Page['actions'][Name]>
  ) => Promise<ReturnType<Page['actions'][Name]>>;
}

/** Draws `View` with each model that the host sends. */
export function mountPage<Page extends PageContract>(View: ComponentType<PageProps<Page>>): void {
  function Visit({ state, model }: { state: PageState<Page>; model: Page['model'] }) {
    const { visit, address, draftKey } = state;
    const [draft, keepDraft] = useState<Page['draft'] | undefined>(state.draft);
    const setDraft = (changed: Page['draft'] | undefined) => {
      keepDraft(changed);
      if (draftKey !== undefined) post({ type: 'saveDraft', draftKey, draft: changed });
    };
    const go = (to: Page['address']) => post({ type: 'go', visit, address: to });
    const call = (action: string, input?: unknown) => callHost(action, input, draftKey) as never;
    return <View {...{ address, model, draft, setDraft, go, call }} hasProblem={state.problem !== undefined} />;
  }

  listen<Page>((state) => {
    const { visit, draftKey = '', model, problem } = state;
    render(
      <>
        {problem && <Notice kind="error" {...problem} />}
        {model && <Visit key={`${visit} ${draftKey}`} state={state} model={model} />}
      </>,
      document.body,
    );
  });
}
