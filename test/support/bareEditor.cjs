// `node bareEditor.cjs DIST none|empty [COMMAND…]` activates the extension in an editor that accepts every call and has no
// chat API, which no editor that the tests can install lacks. It prints the commands that were registered.
const { readFileSync } = require('node:fs');
const Module = require('node:module');
const { homedir } = require('node:os');
const { join } = require('node:path');

const [dist, lm, ...commandsToRun] = process.argv.slice(2);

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
  workspace: like({ workspaceFolders: [] }),
  Uri: like({ joinPath: ({ fsPath }, name) => ({ fsPath: join(fsPath, name) }) }),
};
const load = Module._load;
Module._load = (name, ...rest) => (name === 'vscode' ? vscode : load(name, ...rest));

const memento = like({ get: (_key, fallback) => fallback });
require(join(dist, 'extension.js')).activate(
  like({
    asAbsolutePath: () => dist,
    globalStorageUri: { fsPath: join(homedir(), 'storage') },
    globalState: memento,
    workspaceState: memento,
  }),
);
for (const name of commandsToRun) commands.get(name)();
console.log(JSON.stringify([...commands.keys()]));
process.exit(0);
