import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/** Lets a webview load the page's own script and style sheet from `folder`, and nothing else from anywhere. */
export function loadPage(webview: vscode.Webview, folder: vscode.Uri, name: string): void {
  webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [folder] };
  const nonce = randomUUID();
  const urlOf = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  // The icons are data in the style sheet.
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; img-src data:; form-action 'none'; base-uri 'none'`;
  webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link nonce="${nonce}" rel="stylesheet" href="${urlOf(`${name}.css`)}">
    <script nonce="${nonce}" defer src="${urlOf(`${name}.js`)}"></script>
    </head><body></body></html>`;
}
