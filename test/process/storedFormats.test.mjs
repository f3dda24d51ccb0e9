import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { FORMAT_VERSION } from '../../src/core/storage/format';
import { freePort } from '../support/roomHost.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { readBack } from '../support/storedState.mjs';

const FORMATS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1);

test.each(FORMATS)('a state folder in format %i opens whole, and goes on', async (format) => {
  const box = sandbox();
  const fixture = join(ROOT, 'test', 'fixtures', `state-format-${format}`);
  fs.cpSync(join(fixture, 'hub'), box.state, { recursive: true });
  // Something else may have the port that its room had.
  const membership = join(box.state, 'rooms', 'coder@shop', 'remote.json');
  fs.writeFileSync(membership, fs.readFileSync(membership, 'utf8').replace(/(?<=127\.0\.0\.1:)\d+/, await freePort()));

  expect(await readBack(box)).toMatchObject(JSON.parse(fs.readFileSync(join(fixture, 'expected.json'))));
  expect((await box.json(['hub', 'status'])).warnings).toEqual([]);
  expect(await box.json(['task', 'close', 't2', '-a', 'lead'])).toMatchObject({ status: 'done' });
  const { length } = await box
    .json(['task', 'list', '--all'])
    .then((tasks) => tasks.filter(({ id }) => /^t\d/.test(id)));
  expect(await box.json(['task', 'create', '--title', 'Next', '--created-by', 'lead'])).toMatchObject({
    id: `t${length + 1}`,
  });
});
