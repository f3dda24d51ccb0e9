// The layers of docs/architecture.md. Imports point down this list, and folders on one line do not import each other.
const LAYERS = [
  ['extension', 'cli', 'mcp'],
  ['hub', 'webview'],
  ['clients', 'nats', 'forge'],
  ['core/queue'],
  ['core/work'],
  ['core/cache', 'core/bus'],
  ['core/workspace'],
  ['core/usage'],
  ['core/settings'],
  ['core/storage'],
  ['core/base'],
];

/** The folders that may import each of these packages. */
const PACKAGES = {
  vscode: ['extension'],
  preact: ['webview'],
  marked: ['webview', 'core/queue'],
  // Both would take a program from the current folder on Windows.
  which: ['core/workspace'],
  'cross-spawn': ['core/workspace'],
  '@nats-io': ['nats'],
  // Doctor tries out the installed server, as a client.
  '@modelcontextprotocol': ['mcp', 'clients'],
};

const inside = (folders) => `^src/(${folders.join('|')})/`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    rule('no-circle', {}, { circular: true }),
    rule('in-a-layer', { path: '^src/[^/]+/', pathNot: inside(LAYERS.flat()) }, {}),
    ...LAYERS.flatMap((folders, depth) =>
      folders.map((folder) =>
        rule(
          'imports-point-down',
          { path: inside([folder]) },
          { path: '^src/', pathNot: inside([folder, ...LAYERS.slice(depth + 1).flat()]) },
        ),
      ),
    ),
    // So activation loads none of the code that draws a page.
    rule(
      'pages-share-only-contracts',
      { path: inside(['extension']) },
      { path: inside(['webview']), pathNot: '/contract\\.ts$' },
    ),
    ...Object.entries(PACKAGES).map(([name, folders]) =>
      rule('package-has-one-home', { pathNot: inside(folders) }, { path: `(^|node_modules/(@types/)?)${name}(/|$)` }),
    ),
  ],
  // Imports of types count too.
  options: { tsPreCompilationDeps: true, doNotFollow: 'node_modules', preserveSymlinks: true },
};
