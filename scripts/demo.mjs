import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer';
import { ROOT, Sandbox } from './sandbox.mjs';

const FILE = 'src/core/storage/recordStore.ts';

/** Runs the real MCP server on this checkout, with a throwaway state folder. */
export async function showDemo() {
  const box = new Sandbox();
  const show = (title, reply, lines = 1) => {
    console.log(`\n${title}: ${countTokens(reply).toLocaleString('en')} tokens`);
    const shown = reply.trimEnd().split('\n');
    for (const line of shown.slice(0, lines)) console.log(`  ${line.slice(0, 110)}`);
    if (shown.length > lines) console.log(`  … ${shown.length - lines} more lines`);
    return /content_hash (\w+)/.exec(reply)?.[1];
  };
  try {
    console.log('\nThe MCP server at work. Tokens are those of each reply, counted with o200k_base.');
    const [lead, reviewer] = await Promise.all([box.agent({ roots: [ROOT, box.project] }), box.agent()]);
    const known_hash = show(`Read ${FILE}`, await lead.text('read', { path: FILE }));
    show('Read it again', await lead.text('read', { path: FILE, known_hash }));

    const lines = readFileSync(join(ROOT, FILE), 'utf8').split('\n');
    const path = box.write('copy.ts', lines.join('\n'));
    await lead.text('read', { path });
    box.write('copy.ts', lines.toSpliced(20, 0, '// A line that someone else added.').join('\n'));
    show('Read a copy after a change', await lead.text('read', { path, known_hash }), 9);

    await lead.text('oracle_msg_register', { name: 'lead' });
    await reviewer.text('oracle_msg_register', { name: 'reviewer' });
    show('Send a message', await lead.text('oracle_msg_send', { to: 'reviewer', body: `Please look over ${FILE}.` }));
    show('Receive it in another session', await reviewer.text('oracle_msg_inbox'), 2);
  } finally {
    await box.close();
  }
}
