// Runs on Windows's Node. Prints one line of JSON for each check: its name and, if it failed, why.
import { writeSync } from 'node:fs';
import { Sandbox } from '../../../scripts/sandbox.mjs';
import { CHECKS } from '../windowsChecks.mjs';

const box = new Sandbox();
box.write('package.json', '{}');
box.write('.git/HEAD', 'ref: refs/heads/main\n');
const agent = await box.agent();
for (const [name, check] of Object.entries(CHECKS)) {
  const outcome = await check(box, agent).then(
    () => 'passed',
    (error) => error.stack,
  );
  writeSync(1, `${JSON.stringify({ name, outcome })}\n`);
}
process.exit(0);
