import * as vscode from 'vscode';
import { checkFormat } from '../../core/storage/format';
import { applyChanges, undoChanges } from '../../core/usage/advice/appliedChanges';
import { CHANGE_IDS } from '../../core/usage/advice/changes';
import type { CostPage, CostScope, Tuning } from '../../webview/pages/cost/contract';
import { readCost, type CostQuery } from '../cost/readCost';
import type { Editor } from '../editor';
import { asText } from '../text';
import { definePage } from './page';

/** A frozen hub must not hold up a page that can do without it. */
const HUB_TIMEOUT_MS = 2000;

const queryFor = ({ folders, workspaceProjects }: Editor, { days, isWorkspaceOnly }: CostScope): CostQuery => ({
  days,
  projects: isWorkspaceOnly ? workspaceProjects() : undefined,
  folder: folders()[0],
});

export const costPage = definePage<CostPage>({
  name: 'cost',
  title: () => 'Cost',
  topics: [],

  async load(editor, scope, showEarly) {
    const { hub, folders } = editor;
    const hasWorkspace = folders().length > 0;
    showEarly({ hasWorkspace });
    const attribution = hub.isConnected
      ? await hub.call('attribution', {}, { timeoutMs: HUB_TIMEOUT_MS }).catch(() => undefined)
      : undefined;
    const { figures, tuning } = await readCost(editor, { ...queryFor(editor, scope), attribution }, (soFar) =>
      showEarly({ hasWorkspace, figures: soFar.figures }),
    );
    return { hasWorkspace, figures, tuning };
  },

  actions: {
    async apply({ editor, model, refresh }, { scope, id }) {
      const editIn = (tuning?: Tuning) => tuning?.suggestions.find((each) => each.id === id)?.edit;
      const { tuning, changes = [] } = await readCost(editor, queryFor(editor, scope));
      const isAsShown = editIn(tuning) === editIn(model?.tuning);
      const chosen = changes.filter((change) => change.id === id);
      if (isAsShown) applyChanges(editor.hub.state.tuned, chosen, new Date());
      await refresh();
      if (!isAsShown) throw new Error('This advice has changed since it was shown, so nothing was edited.');
    },

    async undo({ editor: { hub }, refresh }, id) {
      checkFormat(hub.state);
      const undone = undoChanges(
        hub.state.tuned,
        CHANGE_IDS.filter((each) => each === id),
      );
      for (const { file, path } of undone.flatMap(({ left }) => left)) {
        const words = `${path.join('.')} in ${file} has been changed since, and is left as it is.`;
        void vscode.window.showWarningMessage(asText(words, 600));
      }
      await refresh();
    },

    refresh: ({ refresh }) => refresh(),
  },
});
