import { plainRequestOf, takeAcpTurn } from '../acp';
import type { Headless } from '../jsonLines';
import { withoutAnyMention } from './launcher';

/** With `-p` it offers no shell, and asks nobody. */
export const geminiHeadless: Headless = {
  describePermissions: () =>
    'A worker edits its own worktree, runs the checks and allowed commands, reads with git, and does what your policies for Gemini CLI allow. All else is refused.',
  whyNoSandbox: () => "Gemini CLI's is a container, which the queue cannot drive.",

  takeTurn: (turn) =>
    takeAcpTurn(
      { ...turn, prompt: withoutAnyMention(turn.prompt) },
      {
        args: ['--acp', ...(turn.model ? [`--model=${turn.model}`] : [])],
        // A command comes only as the call's title, and its folder as a note.
        requestOf: (call, note) =>
          call.kind === 'execute' && call.toolCallId?.startsWith('run_shell_command') && call.title
            ? { command: call.title, folder: /^\[in (.*?)\]/.exec(note)?.[1] }
            : plainRequestOf(call),
      },
    ),
};
