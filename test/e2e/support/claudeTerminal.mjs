// The real Claude Code in its terminal UI, in a tmux server of the test's own, against the scripted API.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, vi } from 'vitest';
import { scrubbedEnv, startModel } from './claudeDriver.mjs';

/** The UI takes Enter for part of a paste if it comes at once. */
const TYPING_PAUSE_MS = 400;

/** Answers what the UI asks at its first start. */
export function skipFirstRun(box, trusted = [box.project]) {
  const firstRun = {
    hasCompletedOnboarding: true,
    theme: 'dark',
    customApiKeyResponses: { approved: ['dummy-key'], rejected: [] },
    projects: Object.fromEntries(trusted.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
  };
  box.write('../home/.claude/.claude.json', JSON.stringify(firstRun));
}

/** `command` opens the client, and is the client itself by default. The script's turns follow the prompts that are typed. */
export async function openTerminal(box, script, { env, command, trusted = [box.project], planHeaders } = {}) {
  const claudePath = inject('claudePath');
  const model = await startModel(script, planHeaders);
  skipFirstRun(box, trusted);
  const scrubbed = scrubbedEnv(box.home, model.url, { ...box.env, LANG: 'C.UTF-8', ...env });
  // Only a subscriber's client heeds a plan's headers.
  if (planHeaders) Object.assign(scrubbed, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' });
  scrubbed.PATH = `${join(claudePath, '..')}:${scrubbed.PATH}`;
  const tmux = (...args) =>
    execFileSync('tmux', ['-S', join(box.root, 'tmux'), '-f', '/dev/null', ...args], {
      env: scrubbed,
      encoding: 'utf8',
    });
  tmux(
    'new-session',
    '-d',
    '-x',
    '200',
    '-y',
    '50',
    '-c',
    box.project,
    ...(command ?? [claudePath, '--permission-mode', 'manual']),
  );
  const pid = Number(tmux('display-message', '-p', '#{pane_pid}'));
  box.onClose(() => {
    model.close();
    process.kill(-pid, 'SIGKILL');
  });

  const screen = () => tmux('capture-pane', '-p', '-J');
  const shows = (text) => vi.waitFor(() => expect(screen()).toMatch(text), { timeout: 60_000, interval: 100 });
  const press = (key) => tmux('send-keys', key);
  async function type(text) {
    tmux('send-keys', '-l', text);
    await sleep(TYPING_PAUSE_MS);
    press('Enter');
  }
  if (!command) await shows('manual mode');
  return { screen, shows, press, type, turns: () => model.requests.filter(({ kind }) => kind === 'turn') };
}
