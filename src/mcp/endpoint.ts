import { join } from 'node:path';
import { claudeConfigFolder, ClaudeSettings } from '../clients/claude/settings';
import { realPathOf } from '../core/base/paths';
import { CoverageTokens } from '../core/cache/files/coverage';
import { loadDigest } from '../core/cache/files/digest';
import type { ReadSources } from '../core/cache/files/read';
import { FileReader } from '../core/cache/files/reader';
import { Conversations } from '../core/cache/heldLines/conversations';
import { liveSettings } from '../core/settings/settingsFile';
import { findStateFolder, type Environment } from '../core/storage/stateFolder';
import { estimateTokens } from '../core/usage/tokens';
import type { Holding, HoldingsQuestion } from '../core/work/heldOperations';
import { createFileAccess, type FileAccess } from '../core/workspace/access';
import { findWorktree } from '../core/workspace/worktree';
import { HubClient } from '../hub/client';
import { Briefs } from './bus/briefs';
import { CollisionWatch } from './bus/collisions';
import { Identity } from './bus/identity';
import { Mailbox } from './bus/mailbox';
import { Presence } from './bus/presence';
import { Commands } from '../core/cache/commands/agentCommands';
import { log } from './log';
import { Reporter } from './reporter';

/** What the MCP server knows of its client. */
export interface ClientFacts {
  isClaudeCode: () => boolean;
  /** The folders that it has offered, if any. */
  roots: () => Promise<string[]>;
  /** What each of its conversations carries because we are connected. */
  overheadText: () => string;
}

export interface FileServices extends ReadSources {
  access: FileAccess;
  reader: FileReader;
}

export type Endpoint = ReturnType<typeof createEndpoint>;

/** A diff is worth a short wait for the hub. After that the whole text is sent. */
const EARLIER_TEXT_TIMEOUT_MS = 400;

/** All that belongs to one agent. Nothing here touches the hub or the disk until it is first used. */
export function createEndpoint(env: Environment, client: ClientFacts) {
  const state = findStateFolder(env);
  const settings = liveSettings(state.settings, env, log);
  const startFolder = realPathOf(process.cwd());
  let firstRoot = startFolder;

  const identity = new Identity(
    env,
    () => firstRoot,
    () => env.ORACLE_PLUGIN === '1' || client.isClaudeCode(),
  );
  const timeoutMs = () => settings().toolTimeoutSeconds * 1000;
  const introduce = () => ({
    ...identity.introduce(),
    mostCacheEntries: env.MAX_CACHE_ENTRIES ? settings().maxCacheEntries : undefined,
  });
  const holdings = (question: HoldingsQuestion): Holding[] =>
    conversations
      .holdings(question)
      .map((holding) => ({ ...holding, subagent: identity.nameOf(holding.subagent) ?? holding.subagent }));
  const hub = new HubClient({ env, runtimeFolder: __dirname, introduce, timeoutMs, holdings });
  hub.events.on((event) => {
    if (event.type === 'forget') conversations.forgetBelow(event.paths);
  });
  hub.events.on(identity.onEvent);

  const presence = new Presence(hub, identity);
  const mailbox = new Mailbox(hub, identity, settings);
  const collisions = new CollisionWatch(hub, identity);
  const reporter = new Reporter(hub);
  const chargeOverhead = () => reporter.count(() => ({ 'tokens.overhead': -estimateTokens(client.overheadText()) }));
  const conversations = new Conversations(env.ORACLE_PLUGIN === '1', settings, chargeOverhead);

  let claude: ClaudeSettings | undefined;
  const claudeSettings = () => {
    if (claude || !(conversations.hooksRun || client.isClaudeCode())) return claude;
    const project = env.CLAUDE_PROJECT_DIR || startFolder;
    return (claude = new ClaudeSettings(claudeConfigFolder(env), [...new Set([project, findWorktree(project)])]));
  };

  const clientRules = () => claudeSettings()?.rules() ?? [];

  async function openFiles(): Promise<FileServices> {
    const [offered, digest] = await Promise.all([client.roots(), loadDigest()]);
    const [first = startFolder, ...others] = offered.map(realPathOf);
    firstRoot = first;
    const reader = new FileReader(digest, settings);
    const access = createFileAccess(env, [first, ...others], settings, clientRules);
    const earlierText: ReadSources['earlierText'] = async (target, hash) => {
      const fromHub = () =>
        hub
          .call(
            'earlierText',
            { root: reporter.cacheRootOf(target), path: target.realPath, hash },
            { timeoutMs: EARLIER_TEXT_TIMEOUT_MS },
          )
          .then(
            ({ text }) => text,
            () => undefined,
          );
      return reader.earlier(target, hash) ?? (await fromHub());
    };
    return {
      access,
      reader,
      earlierText,
      grammarFolder: join(__dirname, 'grammars'),
      coverage: new CoverageTokens(state.signingKey),
    };
  }
  let opening: Promise<FileServices> | undefined;

  return {
    env,
    settings,
    hub,
    identity,
    presence,
    mailbox,
    collisions,
    briefs: new Briefs(hub, identity, collisions),
    reporter,
    conversations,
    commands: new Commands(env, settings, hub, clientRules),
    claudeSettings,
    chargeOverhead,
    ripgrepOptions: (signal: AbortSignal) => ({ runtimeFolder: __dirname, env, timeoutMs: timeoutMs(), signal }),
    files: () => (opening ??= openFiles()),
    rootsChanged: () => void (opening = undefined),
  };
}
