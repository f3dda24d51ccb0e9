import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gitIn } from '../support/npmProject.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { allKept, commit, team, writeIn } from '../support/taskProject.mjs';
import { IS_SHORT, randomBelow } from './support/seed.mjs';

const TASKS = IS_SHORT ? 4 : 40;
const KILLS_PER_TASK = 4;

test("a merge that is killed leaves the target at the old commit or a checked one, loses nobody's file, and can be finished", async () => {
  const box = sandbox();
  const random = randomBelow();
  const { git, tip, passes, started, submit, approve, task, get } = await team(box);
  box.write('README.md', "the user's edit");
  box.write('draft.txt', "the user's new file");
  await box.ok([
    'config',
    'set',
    'worktreeSetup',
    JSON.stringify({ [box.project]: 'mkdir node_modules && sleep 0.1' }),
  ]);
  let [mergeMs, interrupted] = [0, 0];

  for (let round = 0; round <= TASKS; round++) {
    const files = { [`src/task${round}.js`]: `// task ${round}\n` };
    const { id, worktree } = await started(`Task ${round}`, files);
    if (random(2) === 0) commit(gitIn(box, worktree), worktree, {});
    // A changed manifest has the set-up run again, so that some kills hit that.
    writeIn(worktree, { 'local.json': `ignored ${round}`, 'package.json': JSON.stringify({ version: random(2) }) });
    await submit(id);
    await approve(id);
    const method = ['--merge', '--squash', '--rebase'][random(3)];
    box.write(`main${round}.txt`, 'from main');
    git('add', `main${round}.txt`);
    git('commit', '-m', 'Go on');
    const before = tip();

    // The first merge is left alone, to learn how long one takes.
    for (let kill = 0; round > 0 && kill < KILLS_PER_TASK; kill++) {
      const merging = task('merge', id, method);
      await Promise.race([merging, sleep((mergeMs * (200 + random(800))) / 1000)]);
      if (random(3) === 0) box.signalHub('SIGKILL');
      merging.child.kill('SIGKILL');
      if ((await merging).code === null) interrupted++;
      // A whole merge beat its kill, so the machine is quicker now than when the first was timed.
      else if (kill === 0) mergeMs /= 2;
      expect([before, ...passes()]).toContain(tip());
    }
    const startedAt = performance.now();
    expect(await task('merge', id, method)).toMatchObject({ code: 0, stderr: '' });
    mergeMs ||= performance.now() - startedAt;

    expect(passes()).toContain(tip());
    expect(await get(id)).toMatchObject({ merge: { commit: tip(), isByHand: false } });
    for (const [path, content] of Object.entries(files)) expect(box.read(path)).toBe(content);
    expect(git('status', '--short')).toBe(' M README.md\n?? draft.txt\n');
    expect(box.read('README.md')).toBe("the user's edit");
    expect(existsSync(worktree)).toBe(false);
    expect(allKept(box)).toContain(`ignored ${round}`);
    expect(git('branch', '--format=%(refname:short)')).toBe('main\n');
  }
  expect(git('fsck', '--no-dangling')).toBe('');
  expect(interrupted).toBeGreaterThan(TASKS);
}, 1_200_000);
