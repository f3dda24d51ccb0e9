// The files that are made from the tables in the source. A test checks that they are current.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import * as z from 'zod';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { ROOT } from './sandbox.mjs';

async function loadTables() {
  const contents = `export * from './src/mcp/catalogue'; export * from './src/mcp/tool'; export * from './src/core/settings/schema'; export { CLIENTS } from './src/clients/clients';`;
  const options = {
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    write: false,
    platform: 'node',
    mainFields: ['module', 'main'],
  };
  const { outputFiles } = await build(options);
  const module = { exports: {} };
  new Function('module', 'require', outputFiles[0].text)(module, createRequire(import.meta.url));
  return module.exports;
}

const code = (value) => `\`${JSON.stringify(value)}\``;
const table = (heading, rows) =>
  [heading, heading.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
const example = (...lines) => ['```console', ...lines, '```'].join('\n');
const NOTICE = '<!-- Made by `npm run generate`. Change the source, not this file. -->';

function limitsOf({ minimum, maximum, maxLength, maxItems, enum: values }) {
  const number = (value) => value.toLocaleString('en');
  return [
    values?.map((value) => `\`${value}\``).join(', '),
    minimum > Number.MIN_SAFE_INTEGER && `from ${minimum}`,
    maximum < Number.MAX_SAFE_INTEGER && `to ${number(maximum)}`,
    maxLength && `up to ${number(maxLength)} characters`,
    maxItems && `up to ${number(maxItems)} items`,
  ]
    .filter(Boolean)
    .join(' ');
}

function toolSection({ name, description, details, input }) {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' });
  const rows = Object.entries(properties).map(([argument, schema]) => [
    `\`${argument}\``,
    schema.type ?? 'any',
    required.includes(argument) ? 'required' : 'default' in schema ? code(schema.default) : '',
    limitsOf(schema),
  ]);
  const parts = [
    `### ${name}`,
    [description, details].filter(Boolean).join(' '),
    rows.length > 0 && table(['Argument', 'Type', 'Default', 'Limits'], rows),
  ];
  return parts.filter(Boolean).join('\n\n');
}

function toolsPage({ TOOLS }) {
  const groups = [...new Set(TOOLS.map(({ group }) => group))];
  return [
    NOTICE,
    '# Tools',
    'This page lists the tools that a connected agent can call, with their arguments. You need it to write a prompt or a permission rule ' +
      'that names a tool. Here an agent called `coder` searches its project:',
    example('coder> grep {"pattern": "total"}', '1 match in 1 file', 'cart.js', '9:  total() {'),
    'Replies are compact text. A failure sets `isError` and says what to do next. With the `structuredContent` ' +
      '[setting](settings.md) each reply also carries its fields, and a failure `{code, message, suggestion, evidence, actions}`.',
    'Relative paths start at the first folder that the client has open, or at the top of the worktree that the agent has entered. A list or object may also be given as a string that holds its JSON. ' +
      'Arguments that name an agent default to the caller.',
    'Other spellings are understood: snake case or camel case, singular or plural, the usual synonyms, and the arguments of ' +
      "Claude Code's own Read and Grep (`file_path`, `-i`, `glob`). Empty text, or 0 where counting starts at 1, means that an " +
      'optional argument is not given.',
    'An argument that is still unknown is never passed over in silence. The call is refused, with the nearest name, if it changes ' +
      'files, runs commands, or would change the bus without what was probably meant. Otherwise it is carried out with a note.',
    ...groups.flatMap((group) => [
      `## Group \`${group}\``,
      ...TOOLS.filter((tool) => tool.group === group).map(toolSection),
    ]),
  ].join('\n\n');
}

function settingsPage({ SETTINGS }) {
  const rows = Object.entries(SETTINGS).map(([name, { schema, description, variable }]) => {
    const usual = schema.parse(undefined);
    const shown = Array.isArray(usual) ? usual.map((item) => `\`${item}\``).join(', ') || 'none' : code(usual);
    return [`\`${name}\``, shown, variable ? `\`${variable}\`` : '', description];
  });
  return [
    NOTICE,
    '# Settings',
    'You can change a setting from a terminal, or in the user settings of VS Code, where it is called `agentOracle.NAME`. ' +
      'In a remote window, use the Remote tab of the settings.',
    example('$ oracle config set dailyBudgetUsd 50', 'dailyBudgetUsd = 50'),
    'Both ways write `~/.oracle/hub/settings.json`, and each shows what the other has set. `oracle config` shows what applies. A workspace cannot ' +
      'change any setting. An environment variable overrides its setting for the process that has it. An invalid value gives a ' +
      'warning, and the default is used.',
    table(['Setting', 'Default', 'Variable', 'Meaning'], rows),
    '## Other variables',
    'A folder in a variable of ours may begin with `~` or `$HOME`, even where no shell expands that.',
    table(
      ['Variable', 'Default', 'Meaning'],
      [
        ['`ORACLE_HOME_DIR`', '`~/.oracle`', 'All state is in `hub/` below it.'],
        ['`ORACLE_DIR`, `SEMANTIC_CACHE_DIR`', '', 'Moves the caches alone, to `agent-oracle/` below it.'],
        [
          '`LOG_LEVEL`, `LOG_DIR`',
          '`INFO`',
          'What the MCP server logs to standard error, and a folder for a copy of that.',
        ],
        [
          '`CLAUDE_CONFIG_DIR`',
          '`~/.claude`',
          'Where setup writes the plugin, and where rules and transcripts are read.',
        ],
      ],
    ),
  ].join('\n\n');
}

function manifest({ SETTINGS }) {
  const json = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const properties = Object.entries(SETTINGS).map(([name, { schema, description }], order) => {
    const shape = z.toJSONSchema(schema, { io: 'input' });
    delete shape.$schema;
    if (shape.maximum === Number.MAX_SAFE_INTEGER) delete shape.maximum;
    delete shape.items?.pattern;
    return [`agentOracle.${name}`, { ...shape, description, scope: 'machine', order }];
  });
  json.contributes.configuration = { title: 'Agent Oracle', properties: Object.fromEntries(properties) };
  return JSON.stringify(json, null, 2);
}

/** What set-up and replay need to know of the tools, which lie in a layer above them. */
function catalogue({ TOOLS, INSTRUCTIONS, hasSideEffects, overheadText }) {
  const tokens = Object.keys(INSTRUCTIONS).map((group) => [group, countTokens(overheadText([group]))]);
  const rows = TOOLS.map((tool) =>
    JSON.stringify({ name: tool.name, group: tool.group, hasSideEffects: hasSideEffects(tool) }),
  );
  return `{"instructions":${JSON.stringify(INSTRUCTIONS, null, 2)},\n"tokens":${JSON.stringify(Object.fromEntries(tokens))},\n"tools":[\n${rows.join(',\n')}\n]}`;
}

/** Each file's text, by its path in the project. */
function footprints({ CLIENTS }) {
  const all = (field) => CLIENTS.flatMap(({ footprint }) => footprint?.[field] ?? []);
  const fields = ['configNames', 'projectSettings', 'secretFiles', 'worktreeGlobs'];
  return JSON.stringify({
    workspace: Object.fromEntries(fields.map((field) => [field, all(field)])),
    agentVariables: all('agentVariables'),
    sessionIdVariables: all('sessionIdVariable'),
    sessionVariables: all('sessionVariables'),
  });
}

export async function generatedFiles() {
  const tables = await loadTables();
  const makers = {
    'docs/tools.md': toolsPage,
    'docs/settings.md': settingsPage,
    'package.json': manifest,
    'src/clients/catalogue.generated.json': catalogue,
    'src/clients/footprints.generated.json': footprints,
  };
  return Object.fromEntries(Object.entries(makers).map(([path, make]) => [path, `${make(tables)}\n`]));
}
