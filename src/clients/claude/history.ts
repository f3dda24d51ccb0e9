import type { Environment } from '../../core/base/environment';
import { realPathOf } from '../../core/base/paths';
import { checkFormat } from '../../core/storage/format';
import { findStateFolder } from '../../core/storage/stateFolder';
import { loadHistory, type History, type HistoryOptions } from '../../core/usage/historyStore';
import { givenTranscripts, transcriptsFolder, transcriptsIn } from './transcripts';
import { readUsage } from './usageReader';

/** The usage in the `given` transcripts or, with none, in all that Claude Code has or has had. Only the latter's sums are kept. */
export function loadClaudeHistory(
  env: Environment,
  given: string[],
  onProgress?: HistoryOptions['onProgress'],
): History {
  const state = findStateFolder(env);
  checkFormat(state);
  const problems: string[] = [];
  const isOwn = given.length === 0;
  const paths = isOwn ? transcriptsIn(realPathOf(transcriptsFolder(env)), problems) : givenTranscripts(given, problems);
  const history = loadHistory({ paths, reader: readUsage, folder: isOwn ? state.usage : undefined, onProgress });
  return { ...history, problems: [...problems, ...history.problems] };
}
