import { ignoreFailure } from '../../../core/base/errors';
import { groupBy } from '../../../core/base/groupBy';
import { parseJsonText, readJsonFile } from '../../../core/settings/jsonFile';
import { revertEdit, withoutEdits } from '../../../core/settings/reversibleEdits';
import { SETTINGS } from '../../../core/settings/schema';
import type { readRecord } from '../../../core/usage/advice/appliedChanges';
import type { AppliedChange } from '../../../core/usage/advice/review';
import { currentScenario } from './offer';
import type { Situation } from './situation';

/** The latest of each change, unless the user has taken all of its edits back by hand. */
export function changesInForce(
  situation: Situation,
  applied: ReturnType<typeof readRecord>['applied'],
): AppliedChange[] {
  const { client, own } = situation;
  const now = currentScenario(situation);
  return [...groupBy(applied, ({ id }) => id).values()].flatMap((all) => {
    const { id, at, promised, edits } = all.at(-1) ?? all[0];
    if (!edits.some((edit) => ignoreFailure(() => revertEdit(readJsonFile(edit.file).text, edit)) !== undefined))
      return [];
    const earlier = parseJsonText(withoutEdits(own.file, readJsonFile(own.file).text, edits)).value;
    const isOfGroups = edits.some(({ path }) => path[0] === 'toolGroups');
    const toolGroups =
      (isOfGroups && SETTINGS.toolGroups.schema.safeParse(earlier.toolGroups).data) || own.settings.toolGroups;
    const before = currentScenario({
      ...situation,
      client: client.without(edits),
      own: { ...own, settings: { ...own.settings, toolGroups } },
    });
    return { id, at, promised, now, before };
  });
}
