import { resolve } from 'node:path';
import type { Environment } from '../../base/environment';
import type { ClientOf } from '../../base/operation';
import { realPathOf } from '../../base/paths';
import type { Settings } from '../../settings/schema';
import { splitCommand } from '../../workspace/commandLine';
import type { ClientFootprint } from '../../workspace/footprint';
import { assertCommandAllowed, type PermissionRule } from '../../workspace/permissions';
import { findWorktree } from '../../workspace/worktree';
import { isAllowlisted } from './allowlist';
import type { Command } from './results';
import { Runner } from './runner';
import type { runOperations } from './runOperations';

/** Recording an outcome is not worth keeping a question waiting for long. */
const RECORD_TIMEOUT_MS = 3000;

/** The commands of one agent: those that it runs through us, and those that its own shell is seen to run. */
export class AgentCommands {
  /** The commands that a hint has been given for. */
  readonly hinted = new Set<string>();
  private readonly runners = new Map<string, Runner>();
  private recording: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly env: Environment,
    private readonly settings: () => Settings,
    private readonly hub: ClientOf<typeof runOperations>,
    private readonly footprint: ClientFootprint,
  ) {}

  runnerFor(folder: string): Runner {
    const worktree = findWorktree(folder);
    const runner =
      this.runners.get(worktree) ?? new Runner(worktree, this.env, this.settings, this.hub, this.footprint);
    this.runners.set(worktree, runner);
    return runner;
  }

  /** Throws unless both our allowlist and the client's own rules let this agent run it. */
  permit(command: Command, rules: PermissionRule[]): { runner: Runner; command: Command } {
    const runner = this.runnerFor(command.folder);
    assertCommandAllowed(rules, command.words);
    runner.prepare(command);
    return { runner, command };
  }

  /** The allowlisted command that a shell ran, ending in `folder`, if the line's exit code is that command's own. */
  recognise(line: string, folder: string): Command | undefined {
    const [, directory, rest = ''] =
      /^\s*(?:cd\s+(\S+|"[^"]*"|'[^']*')\s*&&)?(.*?)(?:\s2>&1)?\s*$/s.exec(line.slice(0, 2000)) ?? [];
    try {
      const words = splitCommand(rest);
      if (!isAllowlisted(words, this.settings().allowedCommands)) return undefined;
      // The shell keeps its folder, so that already shows a relative `cd`.
      const target = directory && splitCommand(directory).join('');
      return { words, folder: realPathOf(target?.startsWith('/') ? target : resolve(folder)) };
    } catch {
      return undefined; // A pipe or a list, whose exit code says nothing of the command.
    }
  }

  /** Notes how a command ended in the client's own shell. That is never reused as a result. */
  record(command: Command, exitCode: number, durationMs: number): Promise<unknown> {
    const at = Date.now();
    const { worktree, fingerprints } = this.runnerFor(command.folder);
    const send = async () => {
      const now = await fingerprints.files(this.env);
      const files = now && now.changedAt < at - durationMs ? now.digest : undefined;
      const result = { ...command, exitCode, at, durationMs, output: '', outputChars: 0, files };
      await this.hub.call('endRun', { worktree, result }, { timeoutMs: RECORD_TIMEOUT_MS });
    };
    return (this.recording = this.settled().then(send));
  }

  /** A failure that was just seen in the shell must be on record before a pass is looked for. */
  async settled(): Promise<void> {
    await this.recording.catch(() => undefined);
  }
}
