import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gitIn } from '../support/npmProject.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { allKept, commit, team, writeIn } from '../support/taskProject.mjs';
import { IS_SHORT, randomBelow } from './support/seed.mjs';

const ROUNDS = IS_SHORT ? 3 : 30;
const KILLS_PER_ROUND = 4;

test("a landing of one to three tasks that is killed leaves the target at the old commit or a checked one, loses nobody's file, and can be finished", async () => {
  const box = sandbox();
  const random = randomBelow();
  const { git, tip, passes, started, submit, task, get } = await team(box);
  box.write('README.md', "the user's edit");
  box.write('draft.txt', "the user's new file");
  await box.ok([
    'config',
    'set',
    'worktreeSetup',
    JSON.stringify({ [box.project]: 'mkdir node_modules && sleep 0.1' }),
  ]);
  let [mergeMs, interrupted] = [0, 0];

  for (let round = 0; round <= ROUNDS; round++) {
    const batch = [];
    for (let size = round === 0 ? 2 : 1 + random(3); size > 0; size--) {
      const name = `task${round}-${size}`;
      const { id, worktree } = await started(name, { [`src/${name}.js`]: `// ${name}\n` });
      if (random(2) === 0) commit(gitIn(box, worktree), worktree, {});
      writeIn(worktree, { 'local.json': `"ignored ${name}"` });
      // A changed manifest has the set-up run again, so that some kills hit that.
      if (size === 1) writeIn(worktree, { 'package.json': JSON.stringify({ version: random(2) }) });
      const isCulprit = size === 3;
      if (isCulprit) writeIn(worktree, { [`src/${name}.js`]: "require('../local.json');" });
      await submit(id);
      batch.splice(random(batch.length + 1), 0, { id, name, worktree, isCulprit });
    }
    const method = ['--merge', '--squash', '--rebase'][random(3)];
    const land = (tasks) => box.oracle(['task', 'land', ...tasks.map(({ id }) => id), '-a', 'lead', method]);
    const notSentBack = async () => {
      const states = await Promise.all(batch.map(({ id }) => get(id)));
      return batch.filter((_, index) => states[index].status !== 'in_progress');
    };
    box.write(`main${round}.txt`, 'from main');
    git('add', `main${round}.txt`);
    git('commit', '-m', 'Go on');
    const before = tip();

    // The first merge is left alone, to learn how long one takes.
    for (let kill = 0; round > 0 && kill < KILLS_PER_ROUND; kill++) {
      const merging = land(await notSentBack());
      await Promise.race([merging, sleep((mergeMs * (200 + random(800))) / 1000)]);
      if (random(3) === 0) box.signalHub('SIGKILL');
      merging.child.kill('SIGKILL');
      if ((await merging).code === null) interrupted++;
      // A whole merge beat its kill, so the machine is quicker now than when the first was timed.
      else if (kill === 0) mergeMs /= 2;
      expect([before, ...passes()]).toContain(tip());
    }
    const [startedAt, rest] = [performance.now(), await notSentBack()];
    expect(await land(rest)).toMatchObject({ code: Number(rest.some(({ isCulprit }) => isCulprit)), stderr: '' });
    mergeMs ||= performance.now() - startedAt;

    expect(passes()).toContain(tip());
    const subjects = git('log', '--first-parent', '--format=%s', `${before}..main`).split('\n');
    for (const { id, name, worktree, isCulprit } of batch) {
      expect(existsSync(box.path(`src/${name}.js`))).toBe(!isCulprit);
      expect(subjects.filter((subject) => subject === name).length).toBeLessThan(2);
      expect(await get(id)).toMatchObject(isCulprit ? { status: 'in_progress' } : { merge: { isByHand: false } });
      if (isCulprit) expect((await task('cancel', id)).code).toBe(0);
      expect(existsSync(worktree)).toBe(false);
      expect(allKept(box)).toContain(`"ignored ${name}"`);
    }
    expect(git('status', '--short')).toBe(' M README.md\n?? draft.txt\n');
    expect(box.read('README.md')).toBe("the user's edit");
    expect(git('branch', '--format=%(refname:short)')).toBe('main\n');
  }
  expect(git('fsck', '--no-dangling')).toBe('');
  expect(interrupted).toBeGreaterThan(ROUNDS);
}, 1_200_000);
