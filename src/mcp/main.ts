import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  RootsListChangedNotificationSchema,
  type CallToolRequest,
} from '@modelcontextprotocol/sdk/types.js';
import { fileURLToPath } from 'node:url';
import { HOOK_TOOL } from '../clients/claude/settings';
import { describeError } from '../core/base/errors';
import { withTimeout } from '../core/base/timeout';
import { VERSION } from '../core/base/version';
import { watchBranches } from './bus/branchWatch';
import { describeTool, instructionsFor, overheadText, toolsIn } from './catalogue';
import { dispatch } from './dispatch';
import { createEndpoint } from './endpoint';
import { serveRelayedHooks } from './hooks/relayedHooks';
import { runHook } from './hooks/runHook';
import { inBackground, log } from './log';
import type { ToolCall } from './tool';
import { wholeLines } from './wholeLines';

// The only module that knows the server side of the MCP SDK.

/** A hook's payload carries whole files, escaped twice. */
const MAX_MESSAGE_BYTES = 256 * 2 ** 20;
const ROOTS_TIMEOUT_MS = 3000;
const LAST_REPORT_MS = 1500;
const QUIET_MS = 300;

const clientName = () => server.getClientVersion()?.name;

const endpoint = createEndpoint(process.env, {
  name: clientName,
  overheadText: () => overheadText(endpoint.toolGroups(clientName())),
  async roots() {
    if (!server.getClientCapabilities()?.roots) return [];
    try {
      const { roots } = await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS });
      return roots.map(({ uri }) => fileURLToPath(uri));
    } catch (error) {
      log(`The client named no roots, so the working folder is used. ${describeError(error)}`);
      return [];
    }
  },
});
watchBranches(endpoint);
const tools = () => toolsIn(endpoint.toolGroups(clientName()));

/** The SDK would build one for the answers to forms, which we never send. */
const noValidator = {
  getValidator(): never {
    throw new Error('This server sends no forms.');
  },
};

// eslint-disable-next-line @typescript-eslint/no-deprecated -- McpServer cannot serve a tool that it does not list
const server: Server = new Server(
  { name: 'agent-oracle', title: 'Agent Oracle', version: VERSION },
  {
    capabilities: { tools: {} },
    instructions: instructionsFor(endpoint.toolGroups()),
    jsonSchemaValidator: noValidator,
  },
);

const outputSchema = endpoint.settings().publishOutputSchema && { outputSchema: { type: 'object' as const } };

let isListed = false;
server.setRequestHandler(ListToolsRequestSchema, () => {
  // Under our plugin the hooks tell of each conversation. Elsewhere the connection is the only one we know.
  if (!isListed && !endpoint.hasPlugin) endpoint.chargeOverhead();
  isListed = true;
  return { tools: tools().map((tool) => ({ ...describeTool(tool), ...outputSchema })) };
});

let openCalls = 0;
let lastCallAt = 0;
// It ends between calls, so that none fails.
endpoint.outdated.isReplaceable.on(() =>
  setInterval(() => openCalls === 0 && performance.now() - lastCallAt > QUIET_MS && exit(), QUIET_MS),
);

server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
  const progressToken = params._meta?.progressToken;
  const progress = (done: number, total: number) => {
    if (progressToken === undefined) return;
    inBackground(
      sendNotification({ method: 'notifications/progress', params: { progressToken, progress: done, total } }),
    );
  };
  openCalls++;
  return answer(params, { signal, progress }).finally(() => {
    openCalls--;
    lastCallAt = performance.now();
  });
});

async function answer(
  { name, arguments: given = {}, _meta }: CallToolRequest['params'],
  call: Pick<ToolCall, 'signal' | 'progress'>,
) {
  if (name === HOOK_TOOL)
    return { content: [{ type: 'text', text: await runHook(endpoint, given, { meta: _meta, signal: call.signal }) }] };
  const tool = tools().find((each) => each.name === name);
  if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool "${name}".`);
  const origin = endpoint.conversations.originOf(endpoint.client().callerOf(_meta ?? {}));
  return { ...(await dispatch(tool, endpoint, { origin, ...call }, given)) };
}

const relay = endpoint.client().needsRelay ? serveRelayedHooks(endpoint, process.env.ORACLE_CLIENT ?? '') : undefined;

// Connected early, so that a session can be woken before its first prompt. That alone adds no agent.
server.oninitialized = () => {
  if (endpoint.hasPlugin) endpoint.hub.stayConnected();
  if (relay) inBackground(endpoint.places.rootsAt(undefined).then(([root]) => relay.publish(root)));
};

server.setNotificationHandler(RootsListChangedNotificationSchema, () => endpoint.places.rootsChanged());

function exit(): void {
  relay?.close();
  endpoint.workingSets.flush();
  const reports = Promise.all([endpoint.reporter.flush(), endpoint.transcripts.flush(), endpoint.commands.settled()]);
  void withTimeout(LAST_REPORT_MS, reports).then(() => process.exit(0));
}
server.onclose = exit;
process.stdin.on('end', exit);
process.stdout.on('error', exit);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, exit);
const input = process.stdin.pipe(wholeLines(MAX_MESSAGE_BYTES));
void server.connect(new StdioServerTransport(input, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES }));
