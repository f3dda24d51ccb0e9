import { join } from 'node:path';
import * as vscode from 'vscode';
import { VERSION } from '../../core/base/version';
import type { Editor } from '../editor';

/** Offers the MCP server to VS Code's own chat. It can run the project's tests, so not in an untrusted workspace. */
export function offerServerToChat({ own, runtimeFolder, folders }: Editor): void {
  const changed = own(new vscode.EventEmitter<void>());
  own(vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()));
  const provideMcpServerDefinitions = () => {
    const [folder] = folders();
    if (!folder || !vscode.workspace.isTrusted) return [];
    const server = new vscode.McpStdioServerDefinition(
      'Agent Oracle',
      process.execPath,
      [join(runtimeFolder, 'mcp.js')],
      { ELECTRON_RUN_AS_NODE: '1' },
      VERSION,
    );
    return [Object.assign(server, { cwd: vscode.Uri.file(folder) })];
  };
  own(
    vscode.lm.registerMcpServerDefinitionProvider('agentOracle', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions,
    }),
  );
}
