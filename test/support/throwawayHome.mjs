// Code that is tested inside the runner's own process must not find the real home folder either.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const home = mkdtempSync(join(tmpdir(), 'oracle-home-'));
Object.assign(process.env, {
  HOME: home,
  USERPROFILE: home,
  CLAUDE_CONFIG_DIR: join(home, '.claude'),
  ORACLE_HOME_DIR: join(home, '.oracle'),
});
afterAll(() => rmSync(home, { recursive: true, force: true }));
