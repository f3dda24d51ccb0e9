// `dist/hook.js CLIENT [PARENT]`, which a client runs for each of its command hooks. It is small, to start quickly, and always exits 0.
import { json } from 'node:stream/consumers';
import { relayHook } from './send';

const [client = '', parent = process.ppid] = process.argv.slice(2);

async function main(): Promise<void> {
  const payload = (await json(process.stdin)) as { cwd?: string; workspace_roots?: string[] };
  const folder = payload.workspace_roots?.[0] ?? payload.cwd ?? process.cwd();
  const sender = { client, parent: Number(parent), folder };
  process.stdout.write((await relayHook(process.env, sender, payload)) || '{}');
}

main().catch(() => process.stdout.write('{}'));
