import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { packageExtension } from '../../scripts/vsix.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { provideArmNode, whyNotRun } from './support/provideTools.mjs';

const LIBRARIES = '/usr/aarch64-linux-gnu';
const obstacle = whyNotRun(
  'ARM',
  ['qemu-aarch64', 'unzip', `${LIBRARIES}/lib/libstdc++.so.6`],
  'qemu-user libc6-arm64-cross libstdc++6-arm64-cross unzip',
);

test.skipIf(obstacle)(
  "the ARM package's hub, command line, server and ripgrep run",
  async () => {
    const box = sandbox();
    await box.run('unzip', ['-q', await packageExtension({ target: 'linux-arm64', folder: box.root }), '-d', box.root]);
    const dist = join(box.root, 'extension', 'dist');
    expect(fs.statSync(join(dist, 'rg')).mode & 0o111, 'the mode of ripgrep').toBe(0o111);

    // An ARM program cannot start another unless the kernel has been told of qemu, so each gets a script in its place.
    const emulate = (script, ...words) => {
      const command = [which.sync('qemu-aarch64'), '-L', LIBRARIES, ...words].map((word) => `"${word}"`).join(' ');
      fs.writeFileSync(script, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
    };
    const node = join(box.root, 'node');
    emulate(node, provideArmNode(), '--require', box.write('../start.cjs', `process.execPath = '${node}';`));
    fs.renameSync(join(dist, 'rg'), join(box.root, 'rg'));
    emulate(join(dist, 'rg'), join(box.root, 'rg'));

    const sent = await box.run(node, [join(dist, 'cli.js'), 'msg', 'send', '-f', 'lead', '-t', 'coder', '-b', 'hello']);
    expect(sent.stdout + sent.stderr).toContain('Sent m1');
    expect(fs.readlinkSync(`/proc/${box.hubPid()}/exe`), "the hub's program").toContain('qemu-aarch64');

    box.write('a.ts', 'const needle = 1;\n');
    const agent = await box.agent({ command: node, args: [join(dist, 'mcp.js')] });
    expect(await agent.text('oracle_msg_inbox', { agent: 'coder' })).toContain('hello');
    expect(await agent.text('grep', { pattern: 'needle' })).toContain('1:const needle = 1;');
  },
  480_000,
);
