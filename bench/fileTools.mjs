import { setTimeout as sleep } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import { fillProject, plainServer } from './corpus.mjs';
import { report, takeTurns } from './measure.mjs';

const QUERIES = [
  'parse options',
  'request handler',
  'buffer length',
  'token stream',
  'error message',
  'validate schema',
  'resolve path',
];

export async function untilIndexed(agent) {
  while ((await agent.text('search', { query: 'x' })).includes('still indexing')) await sleep(200);
}

export async function measureFileTools(newSandbox) {
  const box = newSandbox();
  const names = fillProject(box, 5000);
  const [ours, plain] = [await box.agent(), await plainServer(box)];
  await ours.text('warm', { paths: ['.'], max_files: 5000 });
  await untilIndexed(ours);

  const marked = (index) => box.write(names[index], `// marker\n${box.read(names[index])}`);
  const edits = await takeTurns(200, {
    ours: {
      before: (round) => marked(round * 20),
      run: (_, path) => ours.text('edit', { path, old_string: '// marker', new_string: '// edited' }),
    },
    plain: {
      before: (round) => marked(round * 20 + 1),
      run: (_, path) => plain.text('edit_file', { path, edits: [{ oldText: '// marker', newText: '// edited' }] }),
    },
  });
  report('`edit`', edits.ours, 'Plain', edits.plain, 1.5);
  await untilIndexed(ours);

  const ripgrep = (...args) => box.run(rgPath, ['--line-number', ...args, box.project]);
  const patterns = ['createServer', 'TODO|FIXME', 'class \\w+Error', 'setTimeout\\('];
  const greps = await takeTurns(60, {
    ours: (round) => ours.text('grep', { pattern: patterns[round % patterns.length] }),
    bare: (round) => ripgrep(patterns[round % patterns.length]),
  });
  report('`grep`, 5,000 files', greps.ours, 'ripgrep', greps.bare, 1.3);

  // The round's number is part of the query, so that none is answered from memory.
  const queryOf = (round) => `${QUERIES[round % QUERIES.length]} round${round}`;
  const search = (round) => ours.text('search', { query: queryOf(round) });
  const searches = await takeTurns(60, {
    ours: search,
    afterEdit: {
      before: (round) => ours.text('write', { path: names[round], content: `// round${round}\n`, append: true }),
      run: (round) => search(round + 1000),
    },
    bare: { before: () => sleep(60), run: (round) => ripgrep('--ignore-case', queryOf(round).replaceAll(' ', '|')) },
  });
  report('`search`, 5,000 files', searches.ours, 'ripgrep for the same words', searches.bare, 1);
  report('`search` right after an edit', searches.afterEdit, 'ripgrep for the same words', searches.bare, 1);
}
