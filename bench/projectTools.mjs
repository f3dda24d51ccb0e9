import { npmProject } from '../test/support/npmProject.mjs';
import { fillProject } from './corpus.mjs';
import { report, takeTurns } from './measure.mjs';

export async function measureProjectTools(newSandbox) {
  const box = newSandbox();
  fillProject(box, 5000);
  // Git hashes again any file that is as new as its index, which would flatter us.
  await new Promise((resolve) => setTimeout(resolve, 1500));
  const { git } = npmProject(box);
  await new Promise((resolve) => setTimeout(resolve, 1500));
  git('status');
  const agent = await box.agent();
  const run = () => agent.text('oracle_run', { commands: ['npm test'] });
  await run();
  const times = await takeTurns(60, {
    status: () => agent.text('oracle_status', { full: true }),
    async reused() {
      if (!(await run()).includes('Cached result')) throw new Error('The pass was not reused.');
    },
    git: () => box.run('git', ['status']),
  });
  report('`oracle_status`, 5,000 files', times.status, '`git status`', times.git, 2);
  report('A reused test result, 5,000 files', times.reused, '`git status`', times.git);

  // The suite is slow enough for a look at 50,000 files to be worth it.
  box.write('package.json', JSON.stringify({ scripts: { test: 'sleep 3' } }));
  for (let index = 0; index < 45_000; index++)
    box.write(`node_modules/package${index % 900}/file${index}.js`, `module.exports = ${index};`);
  await run();
  const large = await takeTurns(10, {
    async reused() {
      if (!(await run()).includes('Cached result')) throw new Error('The pass was not reused.');
    },
    find: () => box.run('find', ['.', '-size', '+1G']),
  });
  report('A reused test result, 50,000 files', large.reused, '`find`, with a stat of each', large.find);
}
