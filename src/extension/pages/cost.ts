import { isDeepStrictEqual } from 'node:util';
import { loggedReadings } from '../../clients/plans';
import { checkFormat } from '../../core/storage/format';
import { applyChanges, undoChanges } from '../../core/usage/advice/appliedChanges';
import { CHANGE_IDS } from '../../core/usage/advice/changes';
import { presentWindows } from '../../core/usage/plans';
import type { CostPage, CostScope, Tuning } from '../../webview/pages/cost/contract';
import { planBarOf } from '../cost/planBars';
import { readCost, type CostQuery } from '../cost/readCost';
import type { Editor } from '../editor';
import { definePage } from './page';

/** A frozen hub must not hold up a page that can do without it. */
const HUB_TIMEOUT_MS = 2000;

const queryFor = ({ folders, workspaceProjects }: Editor, { days, isWorkspaceOnly, part }: CostScope): CostQuery => ({
  days,
  part,
  projects: isWorkspaceOnly ? workspaceProjects() : undefined,
  folder: folders()[0],
});

/** Today's spend, as the page last read it. */
const shownSpend = new WeakMap<Editor, number | undefined>();

/** Reads the page again, if another reading has found that more was spent. */
export function followSpend(editor: Editor): void {
  if (shownSpend.get(editor) !== editor.today.usd) void costPage.tabIn(editor)?.refreshIfVisible();
}

export const costPage = definePage<CostPage>({
  name: 'cost',
  title: () => 'Cost',
  topics: [],

  async load(editor, scope, showEarly): Promise<CostPage['model']> {
    const { hub, folders } = editor;
    const known = { scope, hasWorkspace: folders().length > 0 };
    // A page that only follows the spend stays whole, and its buttons work, until the new one is.
    const isNew = !isDeepStrictEqual(costPage.tabIn(editor)?.model?.scope, scope);
    if (isNew) showEarly(known);
    const options = { timeoutMs: HUB_TIMEOUT_MS };
    const asked =
      hub.isConnected && Promise.all([hub.call('attribution', {}, options), hub.call('plans', {}, options)]);
    const [attribution, stored = []] = (asked && (await asked.catch(() => undefined))) || [];
    const plans = presentWindows([...stored, ...loggedReadings(process.env)], Date.now()).map(planBarOf);
    const { figures, tuning } = await readCost(editor, { ...queryFor(editor, scope), attribution }, (soFar) => {
      shownSpend.set(editor, soFar.todayUsd);
      if (isNew) showEarly({ ...known, plans, figures: soFar.figures });
    });
    return { ...known, plans, figures, tuning };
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
      await refresh();
      const left = undone
        .flatMap(({ left }) => left)
        .map(({ file, path }) => `${path.join('.')} in ${file} has been changed since, and is left as it is.`);
      if (!undone.some(({ restored }) => restored.length > 0)) return ['Nothing was undone.', ...left].join(' ');
      return [
        left.length > 0 ? 'Undone in part.' : 'Undone.',
        ...left,
        'Sessions that are running may need a restart.',
      ].join(' ');
    },

    refresh: ({ refresh }) => refresh(),
  },
});
