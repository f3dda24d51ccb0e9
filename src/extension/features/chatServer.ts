import { join } from 'node:path';
import * as vscode from 'vscode';
import { VERSION } from '../../core/base/version';
import type { Editor } from '../editor';

/** Offers the MCP server to VS Code's own chat. It can run the project's tests, so not in an untrusted workspace. */
export function offerServerToChat({ own, runtimeFolder, folders, log }: Editor): void {
  // Editors that are built on VS Code may lack this part of its API, whatever version they claim.
  const { lm } = vscode as { lm?: Partial<typeof vscode.lm> };
  if (!lm?.registerMcpServerDefinitionProvider)
    return log.info("This editor's chat takes no MCP servers from extensions.");
  const changed = own(new vscode.EventEmitter<void>());
  own(vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()));
  const provideMcpServerDefinitions = () => {
    const [folder] = folders();
    if (!folder || !vscode.workspace.isTrusted) return [];
    const server = new vscode.McpStdioServerDefinition(
      'Agent Oracle',
      process.execPath,
      [join(runtimeFolder, 'mcp.js')],
      { ELECTRON_RUN_AS_NODE: '1', ORACLE_CLIENT: 'vscode' },
      VERSION,
    );
    return [Object.assign(server, { cwd: vscode.Uri.file(folder) })];
  };
  own(
    lm.registerMcpServerDefinitionProvider('agentOracle', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions,
    }),
  );
}
