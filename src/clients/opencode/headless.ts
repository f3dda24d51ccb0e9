import { parseJsonText } from '../../core/settings/jsonFile';
import { plainRequestOf, takeAcpTurn } from '../acp';
import type { Headless } from '../jsonLines';
import { mergeSettings } from '../rules';
import { askingByDefault } from './permissions';

/** `opencode run` ends at the first request that it cannot put to anyone. */
export const openCodeHeadless: Headless = {
  describePermissions: () =>
    'A worker edits its own worktree, runs the checks and allowed commands, reads with git, and does what your rules for OpenCode allow. All else is refused.',
  whyNoSandbox: () => 'OpenCode has none.',

  takeTurn(turn) {
    const { env, folder, model } = turn;
    const extended = (given = '', more: object) => JSON.stringify(mergeSettings([parseJsonText(given).value, more]));
    const ours = {
      OPENCODE_PERMISSION: extended(env.OPENCODE_PERMISSION, askingByDefault(env, folder)),
      OPENCODE_CONFIG_CONTENT: extended(env.OPENCODE_CONFIG_CONTENT, {
        ...(model && { model }),
        experimental: { continue_loop_on_deny: true },
      }),
    };
    return takeAcpTurn(
      { ...turn, env: { ...env, ...ours } },
      {
        args: ['acp'],
        // It edits its own folder without asking, so an edit that it asks about is one that a rule keeps for the user.
        requestOf: ({ kind, rawInput, ...call }) =>
          kind === 'execute' && rawInput?.command
            ? { command: rawInput.command, folder: rawInput.workdir }
            : plainRequestOf(call),
      },
    );
  },
};
