// `node bareEditor.cjs DIST none|empty [COMMAND…]` activates the extension in an editor that accepts every call and has no
// chat API, which no editor that the tests can install lacks. It prints the commands that were registered.
// The variable WINDOW may describe the window, as JSON: its `remoteName`, its `settings` and the file of its `globalState`.
const { readFileSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { homedir } = require('node:os');
const { join } = require('node:path');

const [dist, lm, ...commandsToRun] = process.argv.slice(2);
const { remoteName, settings = {}, globalState } = JSON.parse(process.env.WINDOW ?? '{}');

const anything = new Proxy(function () {}, {
  get: (_, key) => (key === Symbol.iterator ? () => [].values() : key === Symbol.toPrimitive ? () => '' : anything),
  set: () => true,
  apply: () => anything,
  construct: () => anything,
});
const like = (known) => new Proxy(known, { get: (_, key) => (key in known ? known[key] : anything) });

// The bundle copies the names that the module has, so each one that it uses must be there.
const used = readFileSync(join(dist, 'extension.js'), 'utf8').matchAll(/\bvscode\d*\s*\.\s*(\w+)/g);
const commands = new Map();
const vscode = {
  ...Object.fromEntries(Array.from(used, ([, name]) => [name, anything])),
  lm: lm === 'empty' ? {} : undefined,
  commands: like({ registerCommand: (name, run) => commands.set(name, run) }),
  env: like({ remoteName }),
  workspace: like({
    workspaceFolders: [],
    getConfiguration: () => like({ inspect: (name) => ({ globalValue: settings[name] }) }),
  }),
  Uri: like({ joinPath: ({ fsPath }, name) => ({ fsPath: join(fsPath, name) }) }),
};
const load = Module._load;
Module._load = (name, ...rest) => (name === 'vscode' ? vscode : load(name, ...rest));

const stored = globalState ? JSON.parse(readFileSync(globalState, 'utf8')) : {};
const memento = like({
  get: (key, fallback) => stored[key] ?? fallback,
  update: (key, value) => (stored[key] = value),
});
require(join(dist, 'extension.js')).activate(
  like({
    asAbsolutePath: () => dist,
    globalStorageUri: { fsPath: join(homedir(), 'storage') },
    globalState: memento,
    workspaceState: memento,
  }),
);
for (const name of commandsToRun) commands.get(name)();
if (globalState) writeFileSync(globalState, JSON.stringify(stored));
console.log(JSON.stringify([...commands.keys()]));
process.exit(0);
