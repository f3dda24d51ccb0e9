import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { gitIn } from './npmProject.mjs';

export const CHECK = 'node check.js';

/** Loads each file in src, and so fails if one throws. Its runs are logged outside the project, with the commit of each. */
const CHECK_SCRIPT = `
const fs = require('fs');
for (const name of fs.readdirSync('src')) if (name.endsWith('.js')) require('./src/' + name);
const head = require('child_process').spawnSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).stdout;
fs.appendFileSync(process.env.HOME + '/passes', head || 'no commit\\n');
console.log('all loaded');
`;

export const BROKEN = 'throw new Error("broken");\n';
export const numbered = (changes = {}) =>
  Array.from({ length: 20 }, (_, index) => `// ${changes[index + 1] ?? `line ${index + 1}`}\n`).join('');

export function writeIn(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
    if (content.startsWith('#!')) chmodSync(join(folder, name), 0o755);
  }
}

export function commit(git, folder, files) {
  writeIn(folder, files);
  git('add', '.');
  git('commit', '-m', `Change ${Object.keys(files)}`);
}

/** Each file that was kept from a removed worktree: its path there, and its text. */
function listKept(box) {
  const kept = join(box.state, 'kept');
  const entries = existsSync(kept) ? readdirSync(kept, { recursive: true, withFileTypes: true }) : [];
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return paths.map((path) => [relative(kept, path).split(/[\\/]/).slice(1).join('/'), readFileSync(path, 'utf8')]);
}

export const keptFiles = (box) => Object.fromEntries(listKept(box));

export const allKept = (box) => listKept(box).map(([, text]) => text);

/** A committed project with a quick check, and a user who has a git identity. */
export function taskProject(box, { withGit = true } = {}) {
  writeIn(box.project, {
    'check.js': CHECK_SCRIPT,
    'src/price.js': 'exports.price = () => 1;\n',
    'src/list.js': numbered(),
    'README.md': numbered(),
    '.gitignore': 'node_modules\nlocal.json\n',
  });
  writeIn(box.home, { '.gitconfig': '[user]\nname = The User\nemail = user@example.invalid\n' });
  writeIn(box.state, { 'settings.json': JSON.stringify({ allowedCommands: [CHECK] }) });
  const git = gitIn(box);
  if (withGit)
    for (const step of [
      ['init', '-b', 'main'],
      ['add', '.'],
      ['commit', '-m', 'Start the shop'],
    ])
      git(...step);
  const log = join(box.home, 'passes');
  return {
    git,
    tip: (branch = 'main') => git('rev-parse', branch).trim(),
    /** The commits that were checked out when the check passed. */
    passes: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []),
  };
}

export const TESTS = 'node run.js';
export const priceTest = (price) => `require('assert').equal(require('../src/price.js').price(), ${price});\n`;

/** The same, with a folder of tests that `TESTS` runs. */
export function testedProject(box) {
  const project = taskProject(box);
  const runner =
    "for (const name of require('fs').readdirSync('test')) require('./test/' + name);\nconsole.log('all passed');\n";
  commit(project.git, box.project, { 'run.js': runner, 'test/price.js': priceTest(1), 'test/other.js': '' });
  writeIn(box.state, {
    'settings.json': JSON.stringify({ allowedCommands: [TESTS, CHECK, 'node --test', 'node test/tax.js'] }),
  });
  return project;
}

/** The project, with a lead and the steps that take its tasks along. One session plays all parts, which is quickest. */
export async function team(box, options, project = taskProject(box, options)) {
  const lead = await box.agent({ env: { ORACLE_AGENT_NAME: 'lead', SCMCP_STRUCTURED_CONTENT: '1' } });
  const task = (verb, id, ...args) => box.oracle(['task', verb, id, '-a', 'lead', ...args]);
  const get = async (id) => (await lead.data('oracle_task_get', { id })).task;
  const create = async (title, more) =>
    (await lead.data('oracle_task_create', { title, checks: [CHECK], ...more })).task.id;
  const start = (id, ...args) => box.json(['task', 'start', id, '-a', 'lead', '--no-launch', ...args]);

  async function submit(id) {
    const { assignee: agent, checklist } = await get(id);
    for (const [index, { done }] of checklist.entries())
      if (!done) await lead.text('oracle_task_checklist', { id, index, agent });
    return lead.text('oracle_task_submit', { id, agent, summary: 'It is done.' });
  }
  const approve = (id) => lead.text('oracle_task_close', { id, approved: true });

  async function started(title, files, more) {
    const id = await create(title, more);
    const { worktree, branch, agent } = await start(id);
    writeIn(worktree, files);
    return { id, worktree, branch, agent };
  }

  async function approved(title, files, more) {
    const work = await started(title, files, more);
    await submit(work.id);
    await approve(work.id);
    return work;
  }

  /** Submits, approves and merges, and gives how the merge ended. */
  async function land(id, ...args) {
    await submit(id);
    await approve(id);
    return task('merge', id, ...args);
  }

  const mailOf = (agent) => lead.text('oracle_msg_inbox', { agent });
  return { ...project, lead, task, get, create, start, started, submit, approve, approved, land, mailOf };
}
