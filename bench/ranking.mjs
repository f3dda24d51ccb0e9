// `npm run bench:ranking -- [--dist FOLDER] REPOSITORY…`: how well `search` finds the files that a commit went on to change.
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { DIST, Sandbox } from '../scripts/sandbox.mjs';
import { untilIndexed } from './fileTools.mjs';

const COMMITS = 60;
/** A commit that changes more is a sweep, which almost any answer would hit. */
const MAX_SOURCES_CHANGED = 10;
const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|rb|php|cs|swift|c|cc|cpp|h|hpp)$/;
const NOT_SOURCE = /(^|[/._-])(tests?|specs?|docs?|examples?|fixtures?|dist|vendor)[/._-]|Tests?\.\w+$/;

async function git(box, ...args) {
  const { code, stdout, stderr } = await box.run('git', ['-c', 'core.quotePath=false', ...args]);
  if (code !== 0) throw new Error(`git ${args[0]} failed: ${stderr}`);
  return stdout;
}

/** The latest commits that modify source files, merges aside. */
async function casesOf(box) {
  const format = ['--format=%x00%P %s', '--name-only', '--diff-filter=M', '--no-renames'];
  const log = await git(box, 'log', '--no-merges', `--max-count=${COMMITS * 20}`, ...format);
  return log
    .split('\0')
    .slice(1)
    .map((entry) => {
      const [heading, ...paths] = entry.split('\n');
      const [parent, ...words] = heading.split(' ');
      return {
        parent,
        query: words.join(' '),
        wanted: paths.filter((path) => CODE.test(path) && !NOT_SOURCE.test(path)),
      };
    })
    .filter(({ wanted }) => wanted.length > 0 && wanted.length <= MAX_SOURCES_CHANGED)
    .slice(0, COMMITS);
}

/** Each of the query's words scores by its rarity, once for the files that have it in their text and once in their path. */
async function rankByRipgrep(box, query) {
  const list = async (...args) =>
    (await box.run(rgPath, ['--hidden', '--glob=!.git', '--path-separator=/', ...args, '.'])).stdout
      .split('\n')
      .filter(Boolean)
      .map((path) => path.slice(2));
  const all = await list('--files');
  const scores = new Map();
  for (const word of new Set(query.toLowerCase().match(/\w{3,}/g))) {
    const inText = await list('--files-with-matches', '--ignore-case', word);
    for (const paths of [inText, all.filter((path) => path.toLowerCase().includes(word))])
      for (const path of paths) scores.set(path, (scores.get(path) ?? 0) + Math.log(all.length / paths.length));
  }
  return [...scores.keys()].sort().sort((a, b) => scores.get(b) - scores.get(a));
}

async function measure(box, repository, dist) {
  await git(box, 'clone', '--quiet', '--shared', '--no-checkout', resolve(repository), '.');
  const cases = await casesOf(box);
  const agent = await box.agent({ args: [join(dist, 'mcp.js')] });
  const places = { search: [], ripgrep: [] };
  for (const { parent, query, wanted } of cases) {
    await git(box, 'checkout', '--quiet', '--force', parent);
    await untilIndexed(agent);
    const placeIn = (paths) => paths.findIndex((path) => wanted.includes(path)) + 1 || Infinity;
    places.search.push(placeIn((await agent.data('search', { query, k: 5 })).matches.map(({ path }) => path)));
    places.ripgrep.push(placeIn(await rankByRipgrep(box, query)));
  }
  const within = (found) => [1, 5].map((top) => found.filter((place) => place <= top).length);
  console.log(`| ${[repository, cases.length, ...within(places.search), ...within(places.ripgrep)].join(' | ')} |`);
}

const { values, positionals } = parseArgs({ options: { dist: { type: 'string' } }, allowPositionals: true });
if (positionals.length === 0) throw new Error('Name the folder of at least one git repository.');
if (!values.dist) await import('../esbuild.mjs');

console.log('| Repository | Commits | `search`: first | top five | ripgrep: first | top five |');
console.log('| --- | --: | --: | --: | --: | --: |');
for (const repository of positionals) {
  const box = new Sandbox({ SCMCP_STRUCTURED_CONTENT: '1' });
  try {
    await measure(box, repository, resolve(values.dist ?? DIST));
  } finally {
    await box.close();
  }
}
