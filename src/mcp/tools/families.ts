// What each family of tools is handed. All of it is at the place of the call, which need not be the connection's.
import type { FileContext } from '../../core/cache/context';
import type { ReadSources } from '../../core/cache/files/read';
import { findProjectRoot, findWorktree } from '../../core/workspace/worktree';
import type { Endpoint } from '../endpoint';
import { contentBudget, isStructured, toolsWith, type ToolCall } from '../tool';
import { hubAt, workContextAt } from '../workContext';

/** A diff is worth a short wait for the hub. After that the whole text is sent. */
const EARLIER_TEXT_TIMEOUT_MS = 400;

export const fileTool = toolsWith(openFiles);
export const projectTool = toolsWith(openProject);
export const cacheTool = toolsWith(async (endpoint, call) => {
  const { reporter, conversations } = endpoint;
  const { access, hub } = await openFiles(endpoint, call);
  return { access, hub, reporter, conversations };
});
export const agentTool = toolsWith(openBus);
export const taskTool = toolsWith(openWork);
/** For a tool that runs commands, which must not be in a guessed place. */
export const checkTool = toolsWith((endpoint, call) => {
  if (!call.origin.conversation) endpoint.places.assertAllInOnePlace();
  return openWork(endpoint, call);
});

export type AgentContext = Awaited<ReturnType<typeof openBus>>;

async function openWork(endpoint: Endpoint, { origin: { subagent }, signal }: ToolCall) {
  const work = await workContextAt(endpoint, subagent, signal);
  return { work, ownName: endpoint.identity.nameOf(subagent), isStructured: isStructured(endpoint.settings()) };
}

async function openBus(endpoint: Endpoint, { origin: { subagent }, signal }: ToolCall) {
  const { identity, mailbox, places, settings } = endpoint;
  const [base] = await places.rootsAt(places.folderOf(subagent));
  return {
    hub: hubAt(endpoint, base),
    base,
    identity,
    mailbox,
    subagent,
    /** The name that the calling subagent registered, if any. */
    ownName: identity.nameOf(subagent),
    signal,
    maxChars: contentBudget(settings()),
    isStructured: isStructured(settings()),
  };
}

async function openFiles(endpoint: Endpoint, { origin, signal, progress, addNotes }: ToolCall) {
  const { env, places, collisions, reporter, footprint, coverage } = endpoint;
  const settings = endpoint.settings();
  const [access, reader] = await Promise.all([endpoint.accessAt(places.folderOf(origin.subagent)), endpoint.reader()]);
  if (!origin.conversation) places.assertAllInOnePlace();
  const hub = hubAt(endpoint, access.base);
  const earlierText: ReadSources['earlierText'] = async (target, hash) => {
    const request = { root: findWorktree(target.root), path: target.realPath, hash };
    const fromHub = () =>
      hub.call('earlierText', request, { timeoutMs: EARLIER_TEXT_TIMEOUT_MS }).catch(() => undefined);
    return reader.earlier(target, hash) ?? (await fromHub())?.text;
  };
  const context: FileContext = {
    access,
    reader,
    sources: { coverage, earlierText, outliner: endpoint.outliner },
    ripgrep: { runtimeFolder: __dirname, env, footprint, timeoutMs: settings.toolTimeoutSeconds * 1000, signal },
    settings,
    maxChars: contentBudget(settings),
    origin,
    reporter,
    hub,
    env,
    signal,
    touch({ realPath }, kind, { range, textBefore } = {}) {
      if (endpoint.conversations.hooksRun && origin.conversation)
        endpoint.workingSets.update(origin.key, (set) =>
          kind === 'change' ? set.noteEdit(realPath, textBefore) : set.noteRead(realPath, range),
        );
      if (!collisions.isQuiet) addNotes(collisions.newWarnings(origin, realPath, findWorktree(access.base)));
      if (kind === 'change') collisions.reportEdit(origin.subagent, realPath);
    },
  };
  return { ...context, hub, progress };
}

async function openProject(endpoint: Endpoint, call: ToolCall) {
  const files = await openFiles(endpoint, call);
  const { commands, identity } = endpoint;
  const { base } = files.access;
  return { ...files, commands, root: findProjectRoot(base), worktree: findWorktree(base), ownNames: identity.names };
}
