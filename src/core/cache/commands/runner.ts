import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../base/environment';
import { Refusal } from '../../base/errors';
import type { ClientOf } from '../../base/operation';
import { makePrivateFolder } from '../../base/replaceFile';
import type { Settings } from '../../settings/schema';
import { findCacheFolder, runsFolder } from '../../storage/stateFolder';
import type { ClientFootprint } from '../../workspace/footprint';
import { environmentFor, findProgram } from '../../workspace/programs';
import { runProcess, type ProcessEnd, type ProcessOptions } from '../../workspace/runProcess';
import { assertAllowed, writesOutput } from './allowlist';
import { Fingerprinter, keptItsInputs, partsOf, wasUntouched, type Fingerprint, type Part } from './fingerprint';
import { condense, OutputBuffer } from './output';
import { findPass, loadResults, nameOfCommand, type Command, type RunResult } from './results';
import type { runOperations } from './runOperations';

export interface RunOptions {
  force?: boolean;
  signal?: AbortSignal;
  onOutput?: ProcessOptions['onOutput'];
}

export interface RunOutcome extends RunResult {
  source: 'ran' | 'reused' | 'shared';
  stoppedBy?: ProcessEnd['stoppedBy'];
  /** Why an earlier pass was not reused, or this one will not be. */
  note?: string;
}

/** If the hub is slower than this, the command is simply run. */
const HUB_TIMEOUT_MS = 3000;
const OUTPUT_CHARS = { passed: 2000, failed: 6000 };

/** Runs allowlisted commands in one worktree, in this process's own tree, and reuses passes that still hold. */
export class Runner {
  readonly fingerprints: Fingerprinter;
  private readonly lastPasses = new Map<string, Fingerprint>();

  constructor(
    readonly worktree: string,
    private readonly env: Environment,
    private readonly settings: () => Settings,
    private readonly hub: ClientOf<typeof runOperations>,
    footprint: ClientFootprint,
  ) {
    this.fingerprints = new Fingerprinter(worktree, footprint);
  }

  /** Throws if the command may not be run or cannot be found. */
  prepare({ words, folder }: Command) {
    assertAllowed(words, this.settings().allowedCommands, folder, this.worktree);
    const env = environmentFor(this.env, folder, this.worktree);
    const [name = ''] = words;
    const program = findProgram(/[\\/]/.test(name) ? join(folder, name) : name, env);
    if (!program) throw new Refusal('not_found', `${name} is not installed, in this project or on PATH.`);
    return { program, env };
  }

  results(): RunResult[] {
    return loadResults(findCacheFolder(this.env), this.worktree, Date.now());
  }

  /** A pass that a run would reuse now. It needs no hub. */
  async findReusable(command: Command): Promise<RunResult | undefined> {
    const { program, env } = this.prepare(command);
    const now = await this.fingerprints.take(program, env);
    return now && findPass(this.results(), command, now.key);
  }

  /** What, besides the environment, has changed since a stored pass. */
  async changedSince({ key, ...command }: RunResult): Promise<Part[]> {
    try {
      const { program, env } = this.prepare(command);
      const now = key && (await this.fingerprints.take(program, env));
      return key && now ? partsOf(key, now.key).filter((part) => part !== 'environment') : [];
    } catch {
      return ['program'];
    }
  }

  async run(command: Command, options: RunOptions = {}): Promise<RunOutcome> {
    const { program, env } = this.prepare(command);
    const { worktree, hub } = this;
    const mayReuse = !options.force && !writesOutput(command.words);
    const lease = randomUUID();
    for (;;) {
      const before = await this.fingerprints.take(program, env);
      const asking = before && mayReuse ? { worktree, command, key: before.key } : undefined;
      const begun =
        asking &&
        (await hub.call('beginRun', { ...asking, lease }, { timeoutMs: HUB_TIMEOUT_MS }).catch(() => undefined));
      if (before && begun?.pass) {
        this.lastPasses.set(nameOfCommand(command), before);
        return { ...begun.pass, source: 'reused' };
      }
      if (asking && begun?.isUnderWay && !options.signal?.aborted) {
        const waited = await hub
          .call('awaitRun', asking, { timeoutMs: this.timeoutMs(), signal: options.signal })
          .catch(() => undefined);
        if (waited?.result) return { ...waited.result, source: 'shared' };
        if (waited) continue;
      }

      let outcome: RunOutcome | undefined;
      try {
        const changed =
          before &&
          begun?.lastPassKey &&
          this.fingerprints.describeChange(before, begun.lastPassKey, this.lastPasses.get(nameOfCommand(command)));
        outcome = await this.execute(command, program, env, before, options);
        return {
          ...outcome,
          note:
            [changed && `changed since it last passed: ${changed}`, outcome.note].filter(Boolean).join('; ') ||
            undefined,
        };
      } finally {
        const result = outcome?.stoppedBy === 'cancellation' ? undefined : outcome;
        await hub.call('endRun', { worktree, lease, result }, { timeoutMs: HUB_TIMEOUT_MS }).catch(() => undefined);
      }
    }
  }

  private timeoutMs(): number {
    return this.settings().runTimeoutSeconds * 1000;
  }

  private async execute(
    command: Command,
    program: string,
    env: Environment,
    before: Fingerprint | undefined,
    options: RunOptions,
  ): Promise<RunOutcome> {
    const streams = { stdout: new OutputBuffer(), stderr: new OutputBuffer() };
    const onOutput: ProcessOptions['onOutput'] = (chunk, stream) => {
      streams[stream].add(chunk);
      options.onOutput?.(chunk, stream);
    };
    const startedAt = performance.now();
    const end = await runProcess(program, command.words.slice(1), {
      cwd: command.folder,
      env,
      timeoutMs: this.timeoutMs(),
      signal: options.signal,
      isGuarded: true,
      onOutput,
    });
    const durationMs = Math.round(performance.now() - startedAt);
    // A command that answers being stopped with exit 0 has still not passed.
    const exitCode = end.stoppedBy && end.exitCode === 0 ? 124 : end.exitCode;

    const after = before && !end.stoppedBy ? await this.fingerprints.take(program, env) : undefined;
    const isStable = before && after && wasUntouched(before.listing, after.listing);
    const isReusable = isStable && exitCode === 0 && !writesOutput(command.words) && keptItsInputs(before, after);
    if (isReusable) this.lastPasses.set(nameOfCommand(command), after);
    const texts = [streams.stdout.text(), streams.stderr.text()].filter(Boolean);
    return {
      ...command,
      exitCode,
      at: Date.now(),
      durationMs,
      output: this.shorten(texts, OUTPUT_CHARS[exitCode === 0 ? 'passed' : 'failed']),
      outputChars: texts.join('').length,
      files: isStable ? after.key.files : undefined,
      key: isReusable ? after.key : undefined,
      source: 'ran',
      stoppedBy: end.stoppedBy,
      note: after && !isStable ? 'files changed while it ran, so it may not hold for them' : undefined,
    };
  }

  /** Each stream is condensed by itself, so that noise on one cannot bury the summary at the end of the other. */
  private shorten(texts: string[], maxChars: number): string {
    const parts = texts.map((text, index) =>
      condense(text, maxChars - Math.min(texts[1 - index]?.length ?? 0, maxChars / 2)),
    );
    const shown = parts.map(({ text }) => text).join('\n');
    if (!parts.some(({ isCut }) => isCut)) return shown;
    try {
      const { outputs } = runsFolder(findCacheFolder(this.env), this.worktree);
      const path = join(outputs, `${randomUUID().slice(0, 8)}.log`);
      makePrivateFolder(outputs);
      writeFileSync(path, `${texts.join('\n')}\n`, { mode: 0o600 });
      return `${shown}\n[All of it, for read or grep: ${path}]`;
    } catch {
      return `${shown}\n[The whole output could not be saved. Run it in a shell to see it.]`;
    }
  }
}
