// `dist/opencode.mjs`, which OpenCode loads into its own process. It passes OpenCode's hooks on to our MCP server.
import type { Environment } from '../../core/base/environment';
import { relayHook } from '../relay/send';
import type { PluginReport } from './client';

/** The little of OpenCode's plugin interface that we use. */
interface PluginInput {
  directory: string;
  client: {
    session: {
      get: (request: { path: { id: string } }) => Promise<{ data?: { parentID?: string } }>;
      prompt: (request: { path: { id: string }; body: object }) => Promise<unknown>;
    };
  };
}

interface Config {
  mcp?: { oracle?: { environment?: Environment } };
  permission?: unknown;
  agent?: Record<string, { permission?: unknown }>;
}

interface InSession {
  sessionID: string;
}

interface Request extends InSession {
  agent: string;
  message: { agent?: string; model?: unknown };
}

interface ToolResult {
  /** The first for its own tools, and the second for MCP's. */
  output?: string;
  content?: object[];
}

interface BusEvent {
  type: string;
  properties: Partial<InSession> & {
    info?: { time?: { completed?: number } };
    part?: { tool?: string; state?: { time?: { compacted?: number }; metadata?: { truncated?: boolean } } };
  };
}

const EVENTS = ['session.idle', 'permission.asked', 'message.removed'];

export function AgentOracle({ client, directory }: PluginInput) {
  let env: Environment = process.env;
  const roots = new Map<string, string>();
  const latestRequests = new Map<string, Request>();

  /** A subagent is a session with a parent. */
  async function rootOf(id: string): Promise<string> {
    const parent = roots.has(id) ? undefined : (await client.session.get({ path: { id } })).data?.parentID;
    const root = roots.get(id) ?? (parent ? await rootOf(parent) : id);
    roots.set(id, root);
    return root;
  }

  /** Gives what to tell the model. A fault of ours must not fail OpenCode's call. */
  async function report(event: string, { sessionID: id }: InSession, details?: unknown): Promise<string> {
    const payload: PluginReport = { event, id, session: await rootOf(id).catch(() => id), cwd: directory, details };
    return relayHook(env, { client: 'opencode', parent: process.pid, folder: directory }, payload);
  }

  return Promise.resolve({
    config(config: Config) {
      const oracle = config.mcp?.oracle;
      env = { ...process.env, ...oracle?.environment };
      if (!oracle) return;
      // Only here are the rules whole, with those of agents' own files and of an organisation's server.
      const agents = Object.entries(config.agent ?? {}).map(
        ([name, { permission }]) => [name, { permission }] as const,
      );
      const rules = JSON.stringify({ permission: config.permission, agent: Object.fromEntries(agents) });
      config.mcp = {
        ...config.mcp,
        oracle: { ...oracle, environment: { ...oracle.environment, ORACLE_OPENCODE_RULES: rules } },
      };
    },

    'shell.env'({ sessionID }: Partial<InSession>, output: { env: Environment }) {
      output.env.ORACLE_SESSION = sessionID && (roots.get(sessionID) ?? sessionID);
    },

    async 'chat.params'(request: Request) {
      if (request.agent === 'title') return;
      latestRequests.set(request.sessionID, request);
      await report(request.agent === 'compaction' ? 'compaction' : 'request', request, request.agent);
    },

    async 'tool.execute.after'(call: InSession & { tool: string; args: unknown }, result: ToolResult | undefined) {
      if (!result) return;
      const context = await report('tool', call, { tool: call.tool, input: call.args, text: result.output ?? '' });
      // The end of a long MCP result is cut after this hook.
      if (context && result.content) result.content.unshift({ type: 'text', text: context });
      else if (context) result.output = `${result.output ?? ''}\n\n${context}`;
    },

    // `opencode run` exits once a session is idle. A message that is added before then makes the turn go on.
    async 'experimental.text.complete'(reply: InSession) {
      const request = latestRequests.get(reply.sessionID);
      const text = request && request.agent !== 'compaction' && (await report('reply', reply));
      if (!text) return;
      const { agent, model } = request.message;
      const body = { noReply: true, agent, model, parts: [{ type: 'text', text }] };
      await client.session.prompt({ path: { id: reply.sessionID }, body }).catch(() => undefined);
    },

    async event({ event: { type, properties } }: { event: BusEvent }) {
      const { sessionID, info, part } = properties;
      if (!sessionID) return;
      if (type === 'session.idle') latestRequests.delete(sessionID);
      if (EVENTS.includes(type)) await report(type, { sessionID }, properties);
      else if (type === 'message.updated' && info?.time?.completed) await report('message', { sessionID }, info);
      else if (part?.state?.time?.compacted ?? (part?.tool?.startsWith('oracle_') && part.state?.metadata?.truncated))
        await report('pruned', { sessionID });
    },
  });
}
