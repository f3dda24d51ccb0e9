import { assertCommandAllowed, type PermissionRule } from '../../../clients/claude/permissions';
import type { Command } from './results';
import { Runner } from './runner';
import type { Settings } from '../../settings/schema';
import type { Environment } from '../../storage/stateFolder';
import { joinCommand } from '../../workspace/commandLine';
import { findWorktree } from '../../workspace/worktree';
import type { HubClient } from '../../../hub/client';
import { inBackground } from '../../../mcp/log';

/** Recording an outcome is not worth keeping a question waiting for long. */
const RECORD_TIMEOUT_MS = 3000;

/** The commands of one agent: those that it runs through us, and those that its own shell is seen to run. */
export class Commands {
  /** The commands that a hint has been given for. */
  readonly hinted = new Set<string>();
  private readonly runners = new Map<string, Runner>();
  private recording: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly env: Environment,
    private readonly settings: () => Settings,
    private readonly hub: HubClient,
    private readonly clientRules: () => PermissionRule[],
  ) {}

  runnerFor(folder: string): Runner {
    const worktree = findWorktree(folder);
    const runner = this.runners.get(worktree) ?? new Runner(worktree, this.env, this.settings, this.hub);
    this.runners.set(worktree, runner);
    return runner;
  }

  /** Throws unless both our allowlist and the client's own rules let this agent run it. */
  permit(command: Command): { runner: Runner; command: Command } {
    const runner = this.runnerFor(command.folder);
    this.assertClientAllows(command.words);
    runner.prepare(command);
    return { runner, command };
  }

  assertClientAllows(words: string[]): void {
    assertCommandAllowed(this.clientRules(), joinCommand(words));
  }

  /** Notes how a command ended in the client's own shell. That is never reused as a result. */
  record(command: Command, exitCode: number, durationMs: number): void {
    const at = Date.now();
    const { worktree, fingerprints } = this.runnerFor(command.folder);
    const send = async () => {
      const now = await fingerprints.files(this.env);
      const files = now && now.changedAt < at - durationMs ? now.digest : undefined;
      const result = { ...command, exitCode, at, durationMs, output: '', outputChars: 0, files };
      await this.hub.call('endRun', { worktree, result }, { timeoutMs: RECORD_TIMEOUT_MS });
    };
    inBackground((this.recording = this.settled().then(send)));
  }

  /** A failure that was just seen in the shell must be on record before a pass is looked for. */
  async settled(): Promise<void> {
    await this.recording.catch(() => undefined);
  }
}
