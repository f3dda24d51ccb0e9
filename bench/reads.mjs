import { setTimeout as sleep } from 'node:timers/promises';
import { hooksOf, readCall, render } from '../test/support/clientTools.mjs';
import { fillProject, plainServer } from './corpus.mjs';
import { expectText, report, takeTurns } from './measure.mjs';

const hashIn = (text) => /content_hash (\w+)/.exec(text)[1];

async function project(newSandbox, count) {
  const box = newSandbox();
  const names = fillProject(box, count);
  await box.ok(['msg', 'agents']);
  // Until then our reader would not trust the files' times.
  await sleep(100);
  return { box, names };
}

/** Ours and plain on one file a round, which neither has read. */
const firstReads = ({ box, names }, ours, plain) => ({
  ours: (round) => ours.text('read', { path: names[round] }),
  plain: (round) => plain.text('read_text_file', { path: box.path(names[round]) }),
});

function unchangedRead({ names }, ours) {
  const hashes = new Map();
  return {
    async before(round) {
      const path = names[round % 180];
      if (!hashes.has(path)) hashes.set(path, hashIn(await ours.text('read', { path })));
      return { path, known_hash: hashes.get(path) };
    },
    run: (_, input) => expectText(ours.text('read', input), /^unchanged$/),
  };
}

function changeFiveLines(box, name, round) {
  const lines = box.read(name).split('\n');
  for (let at = 10; at < 15; at++) lines[at] = `const changed${at} = compute(${round});`;
  return box.write(name, lines.join('\n'));
}

function changedRead({ box, names }, ours) {
  return {
    async before(round) {
      const path = names[round % 90];
      const known_hash = hashIn(await ours.text('read', { path }));
      changeFiveLines(box, path, round);
      return { path, known_hash };
    },
    run: (_, input) => expectText(ours.text('read', input), /^\[diff/),
  };
}

function edit({ box, names }, ours) {
  return {
    before: (round) => box.write(names[round % 180], `// marker${round}\n${box.read(names[round % 180])}`),
    run: (round, path) => ours.text('edit', { path, old_string: `// marker${round}\n`, new_string: '' }),
  };
}

async function measureSingleReads(at) {
  const { box, names } = at;
  const [ours, plain] = [await box.agent(), await plainServer(box)];
  const first = await takeTurns(180, firstReads(at, ours, plain));
  const readPlain = (round) => plain.text('read_text_file', { path: box.path(names[round % 180]) });
  const again = await takeTurns(1000, { ours: unchangedRead(at, ours), plain: readPlain }, { warmUp: 180 });
  report('Unchanged read', again.ours, 'Plain', again.plain, 0.8);
  report('First read', first.ours, 'Plain', first.plain, 1);
  const changed = await takeTurns(400, {
    ours: changedRead(at, ours),
    plain: {
      before: async (round) => (
        await readPlain(90 + (round % 90)),
        changeFiveLines(box, names[90 + (round % 90)], round)
      ),
      run: (_, path) => plain.text('read_text_file', { path }),
    },
  });
  report('Read after a 5-line change', changed.ours, 'Plain', changed.plain, 1.2);

  const hooks = hooksOf(await box.agent({ env: { ORACLE_PLUGIN: '1' } }));
  let delivered;
  const hook = await takeTurns(540, {
    // Each file is read for the first time, then again, and then once more to see all.
    ours: {
      async before(round) {
        if (delivered) await hooks.fire('PostToolBatch', { calls: [delivered] });
        const name = names[Math.floor(round / 3)];
        const { tool, input, response } = readCall(box.path(name), box.read(name));
        return { tool, id: `read${round}`, input: JSON.stringify(input), response: JSON.stringify(response) };
      },
      async run(_, call) {
        const output = await hooks.fire('PostToolUse', call);
        delivered = {
          toJSON: () => ({
            tool_use_id: call.id,
            tool_name: call.tool,
            tool_input: JSON.parse(call.input),
            tool_response: render((output?.updatedToolOutput ?? JSON.parse(call.response)).file),
          }),
        };
      },
    },
    plain: (round) => plain.text('read_text_file', { path: box.path(names[Math.floor(round / 3)]) }),
  });
  report('The Read hook, round trip', hook.ours, 'A plain read', hook.plain, 1);
}

async function measureBatches({ box, names }) {
  const [ours, plain] = [await box.agent(), await plainServer(box)];
  const lot = (round) => names.filter((_, index) => index % 100 === round).map(box.path);
  const readPlain = (round) => plain.text('read_multiple_files', { paths: lot(round) });
  const request = (round) => ({ paths: lot(round), max_total_tokens: 200_000 });
  const replies = [];
  const first = await takeTurns(80, {
    // The pause lets the hub store the last lot, which is a cost of ours and must not fall on plain's turn.
    ours: {
      before: () => sleep(200),
      run: async (round) =>
        (replies[round] = await expectText(ours.text('batch_read', request(round)), /^50 files sent/)),
    },
    plain: { before: () => sleep(200), run: readPlain },
  });
  report('50 files, first time', first.ours, 'Plain', first.plain, 1);
  const hashesOf = (reply) =>
    Object.fromEntries([...reply.matchAll(/^=== (\S+) \[.*content_hash (\w+)\]$/gm)].map(([, ...pair]) => pair));
  const again = (prepare) =>
    takeTurns(80, {
      ours: {
        async before(round) {
          await prepare?.(() => ours.text('batch_read', request(round)));
          return { ...request(round), known_hashes: hashesOf(replies[round]) };
        },
        run: (_, input) => expectText(ours.text('batch_read', input), /^0 files sent, 50 unchanged/),
      },
      plain: { before: (round) => prepare?.(() => readPlain(round)), run: readPlain },
    });
  const late = await again();
  const soon = await again((read) => read().then(() => sleep(200)));
  report('50 files, again', soon.ours, 'Plain', soon.plain, 0.3);
  report('50 files, again after 4,950 others', late.ours, 'Plain', late.plain, 0.3);
}

async function measureStart({ box, names }) {
  let started;
  const starting = (start, tool) => ({
    before: () => started?.close(),
    run: async (round) => (started = await start()).text(tool, { path: box.path(names[round]) }),
  });
  const times = await takeTurns(
    20,
    { ours: starting(() => box.agent(), 'read'), plain: starting(() => plainServer(box), 'read_text_file') },
    { warmUp: 2 },
  );
  report('Start to first read, hub running', times.ours, 'Plain', times.plain);
}

/** The same calls in two projects that are wholly cached. */
async function compareSizes(small, large) {
  const agents = new Map();
  for (const at of [small, large]) {
    await at.box.ok(['warm']);
    agents.set(at, await at.box.agent());
  }
  await sleep(3000);
  const calls = {
    'First read': (at, ours) => firstReads(at, ours).ours,
    'Unchanged read': unchangedRead,
    'Read after a change': changedRead,
    '`edit`': edit,
  };
  for (const [name, call] of Object.entries(calls)) {
    const times = await takeTurns(160, {
      small: call(small, agents.get(small)),
      large: call(large, agents.get(large)),
    });
    report(`${name} at 5,000 files`, times.large, 'At 200', times.small, 1.3);
  }
}

export async function measureReads(newSandbox) {
  const [small, large] = [await project(newSandbox, 200), await project(newSandbox, 5000)];
  await measureSingleReads(small);
  await measureBatches(large);
  await measureStart(small);
  await compareSizes(await project(newSandbox, 200), large);
}
