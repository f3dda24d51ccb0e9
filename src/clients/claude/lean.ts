// What a worker goes without, by flags and variables alone, so that none of the user's settings changes.
import type { HeadlessTurn } from '../jsonLines';
import { OPTIONAL_TOOLS } from './tune/openingParts';
import { SettingsInForce } from './tune/settingsInForce';
import { advisedWindow } from './tune/window';

/** The user's own skills, servers and instructions stay. */
export function leanStart({ env, folder, model = '', args }: HeadlessTurn) {
  const hasOwnWindow = args.some((arg) => arg.startsWith('--autocompact'));
  const chosen = model.startsWith('claude-') ? { ...env, ANTHROPIC_MODEL: model } : env;
  return {
    args: [`--disallowedTools=${Object.keys(OPTIONAL_TOOLS).join(',')}`],
    env: {
      CLAUDE_CODE_DISABLE_WORKFLOWS: '1',
      CLAUDE_CODE_DISABLE_BUNDLED_SKILLS: '1',
      ...(!hasOwnWindow && advisedWindow(new SettingsInForce(chosen, folder), model)),
    },
  };
}
