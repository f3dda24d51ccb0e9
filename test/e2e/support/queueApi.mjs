// A scripted API for a whole queue: each task has its own steps, and a request is known by the task that its conversation is about.
import { readdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { inject } from 'vitest';
import { scrubbedEnv, serveJson } from './claudeDriver.mjs';
import { CLIENTS } from './otherClients.mjs';
import { APIS } from './scriptedApis.mjs';

const claude = {
  api: { ...APIS.messages, isOurs: (url) => /\/messages(\?|$)/.test(url) },
  configure: (box, url) => ({ ...scrubbedEnv(box.home, url), ANTHROPIC_MODEL: 'claude-sonnet-4-5' }),
  shell: (command) => ({ tool: 'Bash', input: { command } }),
  read: (file_path) => ({ tool: 'Read', input: { file_path } }),
  write: (file_path, line) => ({ tool: 'Write', input: { file_path, content: `${line}\n` } }),
};

export const WORKERS = {
  claude,
  ...CLIENTS,
  opencode: { ...CLIENTS.opencode, read: (filePath) => ({ tool: 'read', input: { filePath } }) },
};

/** `stepsOf(id, tools)` gives a task's steps, or with `review-of-` before the id its reviewer's. The tools take paths from the top of its worktree. */
export async function serveQueue(box, name, stepsOf, { onRequest } = {}) {
  const { api, configure, shell, read, write } = WORKERS[name];
  const [scripts, requests] = [{}, {}];
  function scriptOf(id) {
    const parent = `${box.project}.worktrees`;
    const worktree = join(
      parent,
      readdirSync(parent).find((folder) => folder === id || folder.startsWith(`${id}-`)),
    );
    return stepsOf(id, {
      shell,
      write: (path, line) => write(join(worktree, path), line),
      rewrite: (path, line) => [...(read ? [read(join(worktree, path))] : []), write(join(worktree, path), line)],
    }).flat();
  }
  const server = await serveJson((body, { url }, res) => {
    if (!api.isOurs(url)) return void res.writeHead(404).end();
    const conversation = JSON.stringify(body.input ?? body.contents ?? body.messages);
    const [, done, reviewed] = /Do task (t\d+),|submitted for task (t\d+)\./.exec(conversation) ?? [];
    const id = api.isTurn(body) && (reviewed ? `review-of-${reviewed}` : done);
    // It may answer in place of the script, as at a limit.
    if (onRequest?.(id, res)) return;
    if (id) (requests[id] ??= []).push({ conversation, tools: JSON.stringify(body.tools), body });
    const step = (id && (scripts[id] ??= scriptOf(id)).shift()) || { say: 'Scripted.' };
    return api.answer(res, body, { inputTokens: 1000, ...step }, url);
  });
  box.onClose(server.close);
  const PATH = [dirname(inject('claudePath')), inject('clientsFolder'), box.env.PATH].join(delimiter);
  return { env: { ...configure(box, server.url), PATH }, requests };
}
