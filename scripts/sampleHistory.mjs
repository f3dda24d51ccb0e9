// A made-up Claude Code history for the demo and the manual: three sessions, two of them long and with breaks.
import { toolRows, writeTranscript } from '../test/support/transcripts.mjs';

const OPENING_TOKENS = 22_000;
const OUTPUT_TOKENS = 500;
const BREAK_MINUTES = 90;
const CHARACTERS_PER_TOKEN = 3;
const TURNS = [
  { tool: 'Read', tokens: 2400 },
  { tool: 'Edit', tokens: 100 },
  { tool: 'Bash', tokens: 1100 },
];
const SESSIONS = [
  { id: '3f9a1c2e', day: 0, requests: 300, breakEvery: 130 },
  { id: '7b04d5e8', day: 1, requests: 40, breakEvery: Infinity },
  { id: 'c61e92aa', day: 2, requests: 220, breakEvery: 120 },
];

export function writeSampleHistory(box) {
  for (const session of SESSIONS) writeTranscript(box, session.id, rowsOf(session));
}

function rowsOf({ day, requests, breakEvery }) {
  const rows = [];
  let minutes = day * 24 * 60;
  let context = OPENING_TOKENS;
  let cached = 0;
  for (let index = 0; index < requests; index++) {
    if (index > 0 && index % breakEvery === 0) {
      rows.push({ type: 'user', message: { content: 'Go on.' } });
      minutes += BREAK_MINUTES;
      cached = 0;
    }
    const { tool, tokens } = TURNS[index % TURNS.length];
    const usage = { minutes: minutes++, read: cached, write1h: context - cached, output: OUTPUT_TOKENS };
    rows.push(...toolRows({ tool, input: {}, text: 'x'.repeat(tokens * CHARACTERS_PER_TOKEN) }, usage));
    cached = context;
    context += OUTPUT_TOKENS + tokens;
  }
  return rows;
}
